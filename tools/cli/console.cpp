#include "console.hpp"

#include <unistd.h>

#include <tuple>

#include "base/words.hpp"

namespace evinet::cli {

void print(std::string_view text) { write_file("-", without_controls(text)); }

void print_json(std::string_view json) { write_file("-", without_controls(json, Escapes::json) + "\n"); }

void tell(std::string_view message) {
  // If standard error cannot be written there is nowhere to say so.
  std::ignore = write_all(STDERR_FILENO, "evinet: " + without_controls(message) + "\n");
}

void warn(const std::vector<std::string>& warnings, bool quiet) {
  if (quiet) return;
  for (const std::string& warning : warnings) tell("warning: " + warning);
}

Destination::Destination(const std::optional<std::string>& out) : file_(out.value_or("-")) {}

void Destination::write(std::string_view bytes) { file_.write(file_.is_terminal() ? without_controls(bytes) : bytes); }

}  // namespace evinet::cli
