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

/// How a control character is spelled: as \x1b where it fits in a byte, or always as JSON's \u001b.
enum class Escapes { text, json };

/// Text for people to read, with all that could steer a terminal or reorder a line spelled out. Line feeds stay.
[[nodiscard]] std::string without_controls(std::string_view text, Escapes escapes = Escapes::text);

/// A user's text for one line of a message: without controls or line feeds, and cut short if it is long.
[[nodiscard]] std::string printable(std::string_view text);

/// The same in double quotes, for a message.
[[nodiscard]] std::string in_quotes(std::string_view text);

/// The first `most` names in quotes, and how many more there are.
[[nodiscard]] std::string quoted_list(std::span<const std::string> names, std::size_t most = 12);

}  // namespace evinet
