#pragma once
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"

// All that the program prints goes through here, so that no table or model can send control characters to a terminal.
namespace evinet::cli {

/// Writes a result to standard output. Throws std::runtime_error if that fails.
void print(std::string_view text);
/// Writes one line of JSON, whose own escapes already cover ASCII's control characters.
void print_json(std::string_view json);

/// Writes "evinet: " and a message to standard error.
void tell(std::string_view message);
void warn(const std::vector<std::string>& warnings, bool quiet);

/// The file that --out names, or else standard output. It gets the exact bytes unless it is a terminal.
class Destination {
 public:
  explicit Destination(const std::optional<std::string>& out);
  void write(std::string_view bytes);
  void commit() { file_.commit(); }

 private:
  OutputFile file_;
};

}  // namespace evinet::cli
