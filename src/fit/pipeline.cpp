#include "fit/pipeline.hpp"

#include <algorithm>

#include "backend/select.hpp"
#include "evinet/option_table.hpp"
#include "fit/assembly.hpp"
#include "fit/checkpoint.hpp"
#include "fit/idle_options.hpp"
#include "fit/logarithms.hpp"
#include "fit/methods.hpp"
#include "fit/outliers.hpp"
#include "fit/presets.hpp"
#include "fit/screening.hpp"
#include "model/model_data.hpp"

namespace evinet {
namespace {

/// How many rows the search sees. A rare class enlarges the sample, so that enough of its rows are there.
int search_rows(const FitOptions& options, const TrainingSet& all) {
  constexpr double kRowsOfRarestClass = 40;
  constexpr double kMostRowsForRareClass = 30'000;
  if (options.preset == Preset::paper) return all.rows();
  const Effort effort = effort_of(options);
  const int usual = options.method == Method::fixed ? effort.committee_rows : effort.search_rows;
  if (all.regression()) return usual;
  double rarest = all.rows();
  for (int k = 0; k < all.outputs(); ++k) {
    const auto members = static_cast<double>(std::ranges::count(all.data.targets->column(k), 1.0));
    rarest = std::min({rarest, members, all.rows() - members});
  }
  return std::max(usual, static_cast<int>(std::min(kMostRowsForRareClass, kRowsOfRarestClass * all.rows() / rarest)));
}

/// Decides, by pilot networks, how the table is best put to the search.
void prepare(const Pilot& pilot, const FitOptions& options, TrainingRows& rows, FitRecord& record) {
  if (options.method == Method::fixed || options.preset == Preset::paper) return;
  screen_features(pilot, rows, record.notes, record.warnings);
  if (rows.encoding.classifies()) return;
  take_logarithms(pilot, rows, record.notes);
  set_outliers_aside(pilot, rows, record.warnings);
  rows.target_precisions = pilot.target_precisions(rows);
}

}  // namespace

Model fit_with(const BackendMaker& make_backend, const Table& table, const FitOptions& given, const Monitor& monitor) {
  check_options(given);
  FitOptions options = with_preset(given);
  auto model = std::make_shared<ModelData>();
  FitRecord& record = model->record;

  TrainingRows rows{table, learn_encoding(table, options, &record.warnings)};
  warn_of_idle_options(given, rows.encoding.classifies(), record.warnings);
  if (rows.encoding.features.empty())
    record.warnings.emplace_back("No column is left to predict from, so the model is a constant.");
  rows.rows = rows_with_target(rows.encoding, table);
  record.rows = rows.size();
  record.rows_dropped = table.rows() - rows.size();
  if (options.preset != Preset::paper) rows.merge_copies();
  rows.shuffle(options.seed);

  const std::unique_ptr<Backend> backend = with_checkpoint(make_backend(), table, given);
  if (!given.population && options.preset != Preset::paper) {
    options.population = std::max(*options.population, backend->preferred_batch());
  }
  check_options(options);  // Those that were given may clash with the preset's.
  Run::Limits limits{monitor.stop, {}, options.time_limit, thread_count(options.threads)};
  if (monitor.progress)
    limits.progress = [&](const std::string& stage, double done) { monitor.progress({stage, done}); };
  Run run(*backend, limits);

  const Effort effort = effort_of(options);
  Search search{run, {}, training_of(options), scoring_of(options), options.seed};
  run.begin("preparing", 0.05);
  Pilot pilot{search, effort.pilot_rows};
  pilot.search.training = training_of(with_preset({}));
  prepare(pilot, options, rows, record);

  const TrainingSet all = rows.encoded();
  search.set = all.first(search_rows(options, all));
  search.max_weights = max_weights_of(options, all.inputs(), all.outputs());
  Pool pool = run_method(search, options, options.method == Method::automatic ? 0.3 : 0.9, record.history);

  model->encoding = rows.encoding;
  model->likelihood = all.data.likelihood;
  assemble(search, all, options, std::move(pool), *model);
  run.advance(1, 1);

  record.options = options;
  record.backend = backend->name();
  record.networks_trained = run.networks_trained();
  record.seconds = run.seconds();
  record.backend_seconds = run.backend_seconds();
  record.stop_reason = run.interrupted()       ? StopReason::interrupted
                       : run.ran_out_of_time() ? StopReason::time_limit
                                               : StopReason::finished;
  return Model(std::move(model));
}

Model fit(const Table& table, const FitOptions& options, const Monitor& monitor) {
  const auto select = [&] { return select_backend(options.backend, options.device, thread_count(options.threads)); };
  return fit_with(select, table, options, monitor);
}

}  // namespace evinet
