#pragma once
#include <fmt/format.h>

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

// Pieces of generated source code.
namespace evinet {

/// What a Mustache template's names stand for: text, put in as it is, or whether a section is kept.
using TemplateValues = std::map<std::string, std::variant<std::string, bool>>;

[[nodiscard]] std::string fill_template(std::string_view text, const TemplateValues& values);

/// A pattern of fmt's with the given arguments, of which it need not use all.
[[nodiscard]] std::string filled(std::string_view pattern, const auto&... arguments) {
  return fmt::vformat(pattern, fmt::make_format_args(arguments...));
}
/// The same for a list of up to three.
[[nodiscard]] inline std::string filled_from(std::string_view pattern, std::vector<std::string> arguments) {
  arguments.resize(3);
  return filled(pattern, arguments[0], arguments[1], arguments[2]);
}

/// `spell` is a function or a member.
[[nodiscard]] std::vector<std::string> texts_of(const auto& items, const auto& spell) {
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const auto& item : items) texts.push_back(std::invoke(spell, item));
  return texts;
}

/// `text` with every `from` replaced. Text that a replacement brings in is not searched again.
[[nodiscard]] std::string replaced(std::string_view text, std::string_view from, std::string_view to);

/// The items, each followed by a comma, on indented lines of at most about 120 characters.
[[nodiscard]] std::string wrapped(std::span<const std::string> items, int indent);

using NumberSpelling = std::string (*)(double value);

/// The shortest text that C and Python read back as the same floating-point number.
[[nodiscard]] std::string float_literal(double value);

/// String literals in printable ASCII, so that no text can end the literal or the line, or hide from a reader.
[[nodiscard]] std::string c_literal(std::string_view text);
[[nodiscard]] std::string python_literal(std::string_view text);

/// `name`, with as many underscores after it as make it new. It is added to `taken`.
std::string take_name(std::set<std::string>& taken, std::string name);

}  // namespace evinet
