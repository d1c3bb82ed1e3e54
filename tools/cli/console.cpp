#include "console.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <tuple>

namespace evinet::cli {
namespace {

/// Replaces each control character but the line feed by `escape`, a format that takes its code.
std::string escape_controls(std::string_view text, const char* escape) {
  std::string safe;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = [&](std::size_t index) -> unsigned { return static_cast<unsigned char>(text[index]); };
    // U+0080 to U+009F are control characters too.
    const bool high = byte(at) == 0xC2 && at + 1 < text.size() && (byte(at + 1) & 0xE0U) == 0x80;
    if (high) ++at;
    if (high || byte(at) == 0x7F || (byte(at) < 0x20 && text[at] != '\n')) {
      safe += fmt::format(fmt::runtime(escape), byte(at));
    } else {
      safe += text[at];
    }
  }
  return safe;
}

}  // namespace

std::string without_controls(std::string_view text) { return escape_controls(text, "\\x{:02x}"); }

void print(std::string_view text) { write_file("-", without_controls(text)); }

void print_json(std::string_view json) { write_file("-", escape_controls(json, "\\u{:04x}") + "\n"); }

void tell(std::string_view message) {
  // If standard error cannot be written there is nowhere to say so.
  std::ignore = write_all(STDERR_FILENO, "evinet: " + without_controls(message) + "\n");
}

void warn(const std::vector<std::string>& warnings, bool quiet) {
  if (quiet) return;
  for (const std::string& warning : warnings) tell("warning: " + warning);
}

Destination::Destination(const std::optional<std::string>& out)
    : file_(out.value_or("-")), terminal_(out.value_or("-") == "-" && ::isatty(STDOUT_FILENO) != 0) {}

void Destination::write(std::string_view bytes) { file_.write(terminal_ ? without_controls(bytes) : bytes); }

}  // namespace evinet::cli
