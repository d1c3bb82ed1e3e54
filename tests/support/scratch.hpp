#pragma once
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>

#include "evinet/error.hpp"

namespace evinet::testing {

inline std::string file_bytes(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

/// A temporary folder that goes when the test ends.
class Scratch {
 public:
  Scratch() {
    if (::mkdtemp(folder_.data()) == nullptr) throw std::runtime_error("no temporary folder");
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  [[nodiscard]] std::string path(const std::string& name = "") const { return folder_ + "/" + name; }
  [[nodiscard]] std::string read(const std::string& name) const { return file_bytes(path(name)); }
  /// Returns the file's path.
  std::string write(const std::string& name, const std::string& bytes) {
    std::ofstream(path(name), std::ios::binary) << bytes;
    return path(name);
  }

 private:
  std::string folder_ = std::filesystem::temp_directory_path() / "evinet-test-XXXXXX";
};

}  // namespace evinet::testing

/// Expects `expression` to throw an InputError whose message holds `words`.
#define EXPECT_REFUSED(expression, words)                                                         \
  try {                                                                                           \
    static_cast<void>(expression);                                                                \
    ADD_FAILURE() << #expression " was accepted; expected: " << (words);                          \
  } catch (const ::evinet::InputError& refusal) {                                                 \
    EXPECT_PRED_FORMAT2(::testing::IsSubstring, std::string(words), std::string(refusal.what())); \
  }
