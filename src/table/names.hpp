#pragma once
#include <optional>
#include <span>
#include <string>
#include <string_view>

/// Matching names and levels as people type them.
namespace evinet {

/// What is compared when letter case, outer spaces and Unicode form do not matter (NFKC with case folding).
[[nodiscard]] std::string folded(std::string_view text);

/// The candidate that `name` is most likely a slip for, if any is close.
[[nodiscard]] std::optional<std::string> nearest_name(std::string_view name, std::span<const std::string> candidates);

/// ` Did you mean "water"?` to append to a sentence, or nothing if no candidate is close.
[[nodiscard]] std::string suggestion(std::string_view name, std::span<const std::string> candidates);

/// A user's text for a terminal: control characters escaped, and cut short if it is long.
[[nodiscard]] std::string printable(std::string_view text);

/// The same in double quotes, for a message.
[[nodiscard]] std::string in_quotes(std::string_view text);

}  // namespace evinet
