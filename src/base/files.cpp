#include "base/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <optional>
#include <random>
#include <system_error>
#include <tuple>
#include <utility>

#include "base/parse.hpp"
#include "evinet/error.hpp"

namespace evinet {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kUnfinishedStart = ".evinet-";
constexpr std::string_view kUnfinishedEnd = ".tmp";

/// The number of one of this process's open files, if `path` is the system's own name for it, such as /dev/fd/1.
std::optional<int> descriptor_named(const fs::path& path) {
  std::error_code ignored;
  if (!fs::equivalent(fs::absolute(path, ignored).parent_path(), "/proc/self/fd", ignored)) return std::nullopt;
  return parse_exactly<int>(path.filename().string());
}

/// Where a chain of links ends, whether or not a file is there yet. It ends at an open file's number.
fs::path link_target(fs::path path) {
  constexpr int kMaxLinks = 40;
  std::error_code ignored;
  for (int links = 0; links < kMaxLinks && !descriptor_named(path) && fs::is_symlink(path, ignored); ++links) {
    path = path.parent_path() / fs::read_symlink(path, ignored);
  }
  return path;
}

/// The open file that output to `path` belongs in. Whoever opened it chose between replacing and appending.
std::optional<int> output_descriptor(const fs::path& path) {
  return path == "-" || path == "/dev/stdout" ? STDOUT_FILENO : descriptor_named(link_target(path));
}

[[noreturn]] void refuse_output(const fs::path& path) {
  throw InputError(fmt::format("{}: cannot be written: {}. Choose another path.", path.string(), last_error()));
}

}  // namespace

std::string last_error() { return std::generic_category().message(errno); }

InputFile::InputFile(const fs::path& path)
    : name_(input_name(path)), file_(path == "-" ? stdin : std::fopen(path.c_str(), "rbe")) {
  if (file_ == nullptr) fail();
}

InputFile::~InputFile() {
  if (file_ != stdin) std::ignore = std::fclose(file_);
}

void InputFile::fail() const { throw InputError(fmt::format("{}: cannot be read: {}.", name_, last_error())); }

std::uint64_t InputFile::size() const {
  struct stat status {};
  if (::fstat(fileno(file_), &status) != 0) fail();
  return status.st_size;
}

std::size_t InputFile::read(std::span<char> buffer) {
  // A terminal would be asked for its end twice.
  const std::size_t count = std::feof(file_) != 0 ? 0 : std::fread(buffer.data(), 1, buffer.size(), file_);
  if (std::ferror(file_) != 0) fail();
  return count;
}

std::string read_file(const fs::path& path, std::size_t max_bytes) {
  const auto check_size = [&](std::uint64_t size) {
    if (size <= max_bytes) return;
    throw InputError(fmt::format("{}: longer than the limit of {} MiB.", input_name(path), max_bytes >> 20U));
  };
  InputFile file(path);
  check_size(file.size());
  std::string bytes;
  bytes.reserve(file.size());
  std::string block(1U << 16U, '\0');
  while (const std::size_t count = file.read(block)) {
    check_size(bytes.size() + count);
    bytes.append(block, 0, count);
  }
  return bytes;
}

std::string input_name(const fs::path& path) { return path == "-" ? "standard input" : path.string(); }

bool is_standard_output(const fs::path& path) { return output_descriptor(path) == STDOUT_FILENO; }

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

OutputFile::OutputFile(const fs::path& path) : name_(path == "-" ? "standard output" : path.string()) {
  if (path.empty()) throw InputError("The output path is empty. Give a file name, or - for standard output.");
  if (const std::optional<int> open = output_descriptor(path)) {
    descriptor_ = ::fcntl(*open, F_DUPFD_CLOEXEC, 0);
    if (descriptor_ < 0 && *open == STDOUT_FILENO) fail();
    if (descriptor_ < 0) refuse_output(path);
    return;
  }
  struct stat older {};
  const bool exists = ::stat(path.c_str(), &older) == 0;
  if (exists ? ::access(path.c_str(), W_OK) != 0 : errno != ENOENT) refuse_output(path);
  if (exists && !S_ISREG(older.st_mode)) {
    descriptor_ = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    destination_ = link_target(path);
    temporary_ = destination_.parent_path() /
                 fmt::format("{}{:08x}{}", kUnfinishedStart, std::random_device()(), kUnfinishedEnd);
    descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor_ >= 0 && exists) ::fchmod(descriptor_, older.st_mode & ACCESSPERMS);
  }
  if (descriptor_ < 0) refuse_output(path);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

bool OutputFile::is_terminal() const { return ::isatty(descriptor_) != 0; }

void OutputFile::write(std::string_view bytes) {
  if (!write_all(descriptor_, bytes)) fail();
}

void OutputFile::commit(Sync sync) {
  if (sync == Sync::yes && !temporary_.empty() && ::fsync(descriptor_) != 0) fail();
  if (::close(std::exchange(descriptor_, -1)) != 0) fail();
  if (!temporary_.empty() && ::rename(temporary_.c_str(), destination_.c_str()) != 0) fail();
  temporary_.clear();
}

void OutputFile::fail() const {
  throw std::runtime_error(fmt::format("{}: writing failed: {}.{}", name_, last_error(),
                                       temporary_.empty() ? "" : " Any older file of that name is unchanged."));
}

void write_file(const fs::path& path, std::string_view bytes, Sync sync) {
  OutputFile file(path);
  file.write(bytes);
  file.commit(sync);
}

void remove_unfinished_files(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(kUnfinishedStart) && name.ends_with(kUnfinishedEnd)) fs::remove(entry.path(), ignored);
  }
}

void check_writable(const fs::path& path) {
  // Opening a named pipe would wait for its reader, and closing it would send that reader away.
  std::error_code ignored;
  if (!fs::is_fifo(path, ignored)) const OutputFile trial(path);
}

}  // namespace evinet
