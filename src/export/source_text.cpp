#include "export/source_text.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <kainjow/mustache.hpp>
#include <stdexcept>

namespace evinet {

std::string fill_template(std::string_view text, const TemplateValues& values) {
  kainjow::mustache::data data;
  for (const auto& entry : values) {
    std::visit([&](const auto& value) { data.set(entry.first, value); }, entry.second);
  }
  kainjow::mustache::mustache pattern{std::string(text)};
  pattern.set_custom_escape([](const std::string& value) { return value; });
  std::string result;
  pattern.render(data, [&](const std::string& piece) { result += piece; });
  if (!pattern.is_valid()) throw std::runtime_error("A built-in template is broken: " + pattern.error_message());
  return result;
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (auto at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::string wrapped(std::span<const std::string> items, int indent) {
  constexpr std::size_t kWidth = 118;
  std::string text;
  std::size_t line_start = 0;
  for (const std::string& item : items) {
    if (text.empty() || text.size() - line_start + item.size() > kWidth) {
      if (!text.empty()) text += '\n';
      line_start = text.size();
      text.append(indent - 1, ' ');
    }
    text.append(" ").append(item).append(",");
  }
  return text;
}

std::string float_literal(double value) {
  const std::string text = fmt::format("{}", value);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string c_literal(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char byte : text) {
    // A question mark could start a trigraph. Octal escapes, unlike hexadecimal ones, end after three digits.
    const bool plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '?';
    literal += plain ? std::string(1, static_cast<char>(byte)) : fmt::format("\\{:03o}", byte);
  }
  return literal + '"';
}

std::string python_literal(std::string_view text) {
  std::string literal = "\"";
  while (!text.empty()) {
    utf8proc_int32_t code = 0;
    const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                         static_cast<utf8proc_ssize_t>(text.size()), &code);
    if (length < 0) throw std::runtime_error("A name in the model is not UTF-8.");
    text.remove_prefix(length);
    if (code >= ' ' && code <= '~' && code != '"' && code != '\\') {
      literal += static_cast<char>(code);
    } else {
      literal += code <= 0xffff ? fmt::format("\\u{:04x}", code) : fmt::format("\\U{:08x}", code);
    }
  }
  return literal + '"';
}

std::string take_name(std::set<std::string>& taken, std::string name) {
  while (!taken.insert(name).second) name += '_';
  return name;
}

}  // namespace evinet
