#pragma once
#include <fmt/format.h>

#include <stdexcept>
#include <string_view>
#include <type_traits>
#include <vector>

#include "evinet/phrase.hpp"

namespace evinet {

/// A literal in which {} stands for each of `count` values, and {max_weights} for that option.
template <std::size_t count>
struct Pattern {
  consteval Pattern(const char* literal) : text(literal) {
    std::size_t gaps = 0;
    for (std::size_t at = 0; at < text.size(); ++at) gaps += text.substr(at).starts_with("{}") ? 1 : 0;
    if (gaps != count) throw std::logic_error("A pattern needs one {} for each value.");
  }
  std::string_view text;
};

/// As fmt::format: phrase("{layers} is {}.", in_quotes(text)). Only a value that is a Phrase can name options.
template <class... Values>
[[nodiscard]] Phrase phrase(Pattern<sizeof...(Values)> pattern, const Values&... values) {
  [[maybe_unused]] const auto as_phrase = []<class T>(const T& value) -> Phrase {
    if constexpr (std::is_same_v<T, Phrase>) {
      return value;
    } else {
      return fmt::format("{}", value);
    }
  };
  const std::vector<Phrase> given{as_phrase(values)...};
  auto next = given.begin();
  Phrase result;
  std::string_view rest = pattern.text;
  for (std::size_t open = 0; (open = rest.find('{')) != std::string_view::npos;) {
    const std::string name(rest.substr(open + 1, rest.find('}', open) - open - 1));
    result += std::string(rest.substr(0, open));
    result += name.empty() ? *next++ : Phrase::option(name);
    rest.remove_prefix(open + name.size() + 2);
  }
  return result += std::string(rest);
}

}  // namespace evinet
