#pragma once
#include <charconv>
#include <cmath>
#include <optional>
#include <string_view>

namespace evinet {

/// The finite number that all of `text` spells, or nothing.
template <class T>
[[nodiscard]] std::optional<T> parse_exactly(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

}  // namespace evinet
