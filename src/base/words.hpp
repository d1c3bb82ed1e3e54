#pragma once
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

// Words as people type them and read them: matching names, and quoting them in messages.
namespace evinet {

/// What is compared when letter case, outer spaces and Unicode form do not matter (NFKC with case folding).
[[nodiscard]] std::string folded(std::string_view text);

/// What is compared when letter case matters but Unicode form does not (NFC).
[[nodiscard]] std::string normalised(std::string_view text);

[[nodiscard]] bool is_utf8(std::string_view text);

/// `text` without spaces, tabs and no-break spaces at either end.
[[nodiscard]] std::string_view trimmed(std::string_view text);

/// "1 row", "2 rows".
[[nodiscard]] std::string counted(std::int64_t count, std::string_view noun);

/// The candidate that `name` is most likely a slip for, if any is close.
[[nodiscard]] std::optional<std::string> nearest_name(std::string_view name, std::span<const std::string> candidates);

/// ` Did you mean "water"?` to append to a sentence, or nothing if no candidate is close.
[[nodiscard]] std::string suggestion(std::string_view name, std::span<const std::string> candidates);

/// A user's text for a terminal: control characters escaped, and cut short if it is long.
[[nodiscard]] std::string printable(std::string_view text);

/// The same in double quotes, for a message.
[[nodiscard]] std::string in_quotes(std::string_view text);

}  // namespace evinet
