#include "base/bytes.hpp"

#include <sodium.h>

#include <stdexcept>

namespace evinet {
namespace {

constexpr int kBase64 = sodium_base64_VARIANT_ORIGINAL;

template <class T>
const unsigned char* octets(const T* data) {
  return reinterpret_cast<const unsigned char*>(data);
}

void start_sodium() {
  static const bool started = sodium_init() >= 0;
  if (!started) throw std::runtime_error("libsodium did not start.");
}

}  // namespace

Digest digest(std::string_view bytes) {
  start_sodium();
  Digest value{};
  crypto_generichash_blake2b(reinterpret_cast<unsigned char*>(value.data()), sizeof value, octets(bytes.data()),
                             bytes.size(), nullptr, 0);
  return value;
}

std::string to_hex(const Digest& value) {
  std::string text(2 * sizeof value, '\0');
  sodium_bin2hex(text.data(), text.size() + 1, octets(value.data()), sizeof value);
  return text;
}

std::string to_base64(std::string_view bytes) {
  if (bytes.empty()) return {};
  std::string text(sodium_base64_encoded_len(bytes.size(), kBase64) - 1, '\0');
  sodium_bin2base64(text.data(), text.size() + 1, octets(bytes.data()), bytes.size(), kBase64);
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string bytes(text.size() / 4 * 3, '\0');
  std::size_t length = 0;
  const int status = sodium_base642bin(reinterpret_cast<unsigned char*>(bytes.data()), bytes.size(), text.data(),
                                       text.size(), nullptr, &length, nullptr, kBase64);
  if (status != 0) return std::nullopt;
  bytes.resize(length);
  return bytes;
}

}  // namespace evinet
