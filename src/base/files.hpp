#pragma once
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

// Files read whole and written whole. The path "-" is standard input or standard output.
namespace evinet {

/// A file to read in pieces. Each function throws InputError if it cannot be read.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  /// In bytes; 0 for a pipe.
  [[nodiscard]] std::uint64_t size() const;
  /// Fills the start of `buffer`, and returns with how many bytes: 0 at the end.
  [[nodiscard]] std::size_t read(std::span<char> buffer);

 private:
  [[noreturn]] void fail() const;

  std::string name_;
  std::FILE* file_;
};

/// Throws InputError if the file cannot be read or is longer than `max_bytes`.
[[nodiscard]] std::string read_file(const std::filesystem::path& path, std::size_t max_bytes);

/// What a message calls the file that read_file reads.
[[nodiscard]] std::string input_name(const std::filesystem::path& path);

/// Whether `path` is "-", /dev/stdout or a link that leads there.
[[nodiscard]] bool is_standard_output(const std::filesystem::path& path);

/// Whether to wait until a file is on the disk. Without that, a power cut may leave it empty or cut short.
enum class Sync { yes, no };

/// A file that takes the place of `path` only when commit() succeeds, so that a failure leaves an older file whole.
/// A link is followed. A pipe, a device or an open file, such as standard output or /dev/fd/3, is written to directly.
class OutputFile {
 public:
  /// Throws InputError if the path cannot be written.
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  [[nodiscard]] bool is_terminal() const;

  /// Not buffered. Both throw std::runtime_error for a full disk, a closed pipe and the like.
  void write(std::string_view bytes);
  void commit(Sync sync = Sync::yes);

 private:
  [[noreturn]] void fail() const;

  std::string name_;
  std::filesystem::path destination_;
  std::filesystem::path temporary_;  ///< Empty when writing directly.
  int descriptor_ = -1;
};

/// Writes `bytes` through an OutputFile.
void write_file(const std::filesystem::path& path, std::string_view bytes, Sync sync = Sync::yes);

/// Removes what killed processes' OutputFiles left in `folder`. No other process may be writing there.
void remove_unfinished_files(const std::filesystem::path& folder);

/// Throws the InputError that OutputFile would, but leaves nothing behind. Call it before long work.
void check_writable(const std::filesystem::path& path);

/// Writes all of `bytes` to a file descriptor. On failure returns false and leaves the cause in errno.
[[nodiscard]] bool write_all(int descriptor, std::string_view bytes);

/// errno in words.
[[nodiscard]] std::string last_error();

}  // namespace evinet
