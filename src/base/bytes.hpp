#pragma once
#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Digests and base64, for stored files.
namespace evinet {

static_assert(std::endian::native == std::endian::little, "stored numbers are little-endian");

template <class T>
[[nodiscard]] std::string_view bytes_of(const T* values, std::size_t count = 1) {
  return {reinterpret_cast<const char*>(values), count * sizeof(T)};
}

/// BLAKE2b, 128 bits long.
using Digest = std::array<std::uint64_t, 2>;
[[nodiscard]] Digest digest(std::string_view bytes);
[[nodiscard]] std::string to_hex(const Digest& value);

[[nodiscard]] std::string to_base64(std::string_view bytes);
/// Nothing unless `text` is base64.
[[nodiscard]] std::optional<std::string> from_base64(std::string_view text);

}  // namespace evinet
