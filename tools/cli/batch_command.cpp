#include "commands.hpp"
#include "console.hpp"
#include "long_run.hpp"

namespace evinet::cli {

int run_batch(const Arguments& arguments) {
  if (!arguments.folder && !arguments.dry_run) throw InputError("--out is required. See evinet batch --help.");
  const Experiment experiment(arguments.experiment);
  const Resources resources = experiment.requested({arguments.fit.threads, arguments.fit.device});
  if (arguments.dry_run) {
    Destination destination(std::nullopt);
    experiment.list(arguments.folder, [&](std::string_view line) { destination.write(line); });
    destination.commit();
    return kExitDone;
  }
  Batch batch(experiment, arguments.folder.value_or(""));
  catch_interrupts();
  const int saved = batch.run(resources, ProgressBar(arguments.quiet).monitor());
  const BatchSummary summary = batch.summarise(thread_count(resources.threads));
  warn(summary.warnings, arguments.quiet);
  print(summary.text + "This command did " + std::to_string(saved) + " of them.\n");
  for (const std::string& failure : summary.failures) tell(failure);
  if (interrupted()) {
    tell("Interrupted. The same command does the runs that are left.");
    return kExitInterrupted;
  }
  return summary.ok == experiment.size() ? kExitDone : kExitFailure;
}

}  // namespace evinet::cli
