// fit and cv.
#include <fmt/core.h>

#include "commands.hpp"
#include "console.hpp"
#include "long_run.hpp"

namespace evinet::cli {
namespace {

/// Whether saving would put a constant, which is all that an early interrupt left, in the place of an older file.
bool would_waste_older_model(const Arguments& arguments, const Summary& summary) {
  std::error_code ignored;
  return summary.stop_reason == "interrupted" && summary.weights <= summary.layers.back().units && arguments.out &&
         std::filesystem::is_regular_file(*arguments.out, ignored);
}

}  // namespace

int run_fit(const Arguments& arguments) {
  const bool model_on_stdout = arguments.out && is_standard_output(*arguments.out);
  if (arguments.out == "-" && arguments.json) {
    throw InputError("--out - and --json both use standard output. Drop one.");
  }
  const Model model = monitored(arguments, fit);
  const Summary summary = model.summary();
  if (would_waste_older_model(arguments, summary)) {
    tell(fmt::format("Interrupted before anything was learnt, so {} stays as it was.", arguments.out.value_or("")));
    return kExitInterrupted;
  }
  warn(summary.warnings, arguments.quiet);
  if (arguments.out) {
    Destination destination(arguments.out);
    destination.write(model.to_json());
    destination.commit();
  }
  if (arguments.json) {
    print_json(to_json(summary));
  } else if (!model_on_stdout) {
    print(to_text(summary) + (arguments.out ? fmt::format("\nSaved the model as {}.\n", *arguments.out)
                                            : "\nThe model was not saved. To keep it, add --out MODEL.json.\n"));
  }
  if (!interrupted()) return kExitDone;
  tell(fmt::format("Interrupted.{}{}", arguments.out ? " The best model so far was saved." : "",
                   arguments.fit.checkpoint ? " The same command resumes the search." : ""));
  return kExitInterrupted;
}

int run_cv(const Arguments& arguments) {
  const CrossValidation result =
      monitored(arguments, [&](const Table& table, const FitOptions& options, const Monitor& monitor) {
        return cross_validate(table, options, arguments.split, monitor);
      });
  constexpr std::size_t kMostWarnings = 8;
  std::vector<std::string> warnings = result.warnings;
  if (warnings.size() > kMostWarnings) {
    warnings.resize(kMostWarnings);
    warnings.push_back(fmt::format("There are {} more; --json lists them.", result.warnings.size() - kMostWarnings));
  }
  warn(warnings, arguments.quiet);
  arguments.json ? print_json(to_json(result)) : print(to_text(result));
  if (!interrupted()) return kExitDone;
  tell("Interrupted. The results are those of the splits that had ended.");
  return kExitInterrupted;
}

}  // namespace evinet::cli
