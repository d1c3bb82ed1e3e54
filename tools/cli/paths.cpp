#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/files.hpp"
#include "commands.hpp"

namespace evinet::cli {
namespace {

namespace fs = std::filesystem;

/// Whether writing `out` would replace `input`, under any name. A checkpoint may not exist yet.
bool same_file(const fs::path& out, const fs::path& input) {
  std::error_code error;
  if (fs::exists(out, error)) return fs::is_regular_file(out, error) && fs::equivalent(out, input, error);
  return fs::weakly_canonical(fs::absolute(out, error), error) ==
         fs::weakly_canonical(fs::absolute(input, error), error);
}

}  // namespace

void check_paths(const Arguments& arguments) {
  const std::vector inputs = {arguments.model,           arguments.table,        arguments.fit.checkpoint,
                              arguments.split.fold_file, arguments.split.splits, arguments.candidates};
  if (std::count(inputs.begin(), inputs.end(), "-") > 1) {
    throw InputError("Standard input can be read only once. Give - for one file, and a path for the other.");
  }
  if (!arguments.out || *arguments.out == "-") return;
  check_writable(*arguments.out);
  for (const std::optional<std::string>& input : inputs) {
    if (input && same_file(*arguments.out, *input == "-" ? "/dev/stdin" : *input)) {
      throw InputError(fmt::format("--out {} would replace {}, which this command reads. Choose another path.",
                                   *arguments.out, input_name(*input)));
    }
  }
}

}  // namespace evinet::cli
