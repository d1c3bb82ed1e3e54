#include "fit/pipeline.hpp"

#include "backend/select.hpp"
#include "base/words.hpp"
#include "evinet/option_table.hpp"
#include "fit/checkpoint.hpp"
#include "fit/products.hpp"
#include "model/model_data.hpp"
#include "prepare/guide.hpp"
#include "prepare/tied_inputs.hpp"

namespace evinet {
namespace {

Run::Limits limits_of(const FitOptions& options, const Monitor& monitor) {
  Run::Limits limits{monitor.stop, {}, options.time_limit, thread_count(options.threads)};
  if (monitor.progress) {
    limits.progress = [&](const std::string& stage, double done) { monitor.progress({stage, done}); };
  }
  return limits;
}

/// A search starts again if what it finds shows that its guide misled it.
Found guided_search(Run& run, TrainingRows& rows, const SearchPlan& plan, History& history) {
  for (int pass = 1;; ++pass) {
    Found found = run_search(run, rows.encoded(), plan, history = {});
    if (pass == kMostGuidedPasses || !follow(found.search, found.pool.ranked().front(), rows, true)) return found;
  }
}

/// Under a law that does not add noise, a new group's error only widens the dispersion; see distribution.hpp.
void warn_of_wide_groups(Run& run, const Encoding& encoding, const Member& best) {
  for (int k = 0; k < best.groups.size(); ++k) {
    if (adds_noise(law_of(encoding, k)) || square(best.scales[k].scale) * best.groups[k].variance < kLargestBlur / 2)
      continue;
    run.warnings.push_back(
        phrase("The groups of {} differ so much that the sd and the quantiles for a new group are rough. "
               "Those for known groups are not affected.",
               in_quotes(encoding.targets[k].name)));
  }
}

void note_outcome(Run& run, const ModelData& model, const Kernels& kernels) {
  if (const Matrix& loadings = model.encoding.loadings; !loadings.empty()) {
    run.notes.push_back(fmt::format("The {} targets are predicted through {} that they share.", loadings.rows,
                                    counted(loadings.cols, "component")));
  }
  if (model.committee.rows.empty()) {
    if (kernels.exact())
      run.warnings.push_back(phrase("{}, so despite {noise} none the model does not pass through the rows.",
                                    run.ran_out_of_time() ? "Time ran out" : "No kernel could be fitted"));
  } else if (kernels.finds_no_noise()) {
    run.notes.emplace_back(
        "No noise shows in these rows, so any noise or residual sd here is only the networks' misfit.");
  }
  if (!is_constant(model.best.members.front().network) || model.encoding.features.empty()) return;
  if (run.stopped() || run.ran_out_of_time() || model.record.options.max_weights) {
    run.notes.emplace_back("The best network is a constant: no better one was found within the limits that were set.");
    return;
  }
  run.notes.emplace_back(model.committee.members.empty()
                             ? "Nothing predicts better than a constant, so the model ignores the inputs."
                             : "No small network is better than a constant, so only the committee uses the inputs.");
}

void note_screening(Run& run, const TrainingRows& rows, const Encoding& unscreened, bool sampled) {
  const std::size_t kept = rows.encoding.features.size();
  const std::size_t all = unscreened.features.size();
  if (kept == all) return;
  if (sampled) {
    run.notes.push_back(fmt::format(
        "The search kept {} of the {} input features; sampled and taught networks may use the others.", kept, all));
  } else if (rows.lacks_features) {
    run.warnings.push_back(
        phrase("A search takes at most {} of the {} input features, and those left out may matter. Compare with "
               "{method} fixed, which takes them all.",
               kept, all));
  } else {
    run.notes.push_back(
        fmt::format("Kept {} of the {} input features; the evidence does not support the others.", kept, all));
  }
}

/// The table's own targets take the place of their components.
void restore_targets(const SharedTargets& shared, ModelData& model) {
  model.encoding.targets = shared.targets;
  model.encoding.loadings = shared.loadings;
  const auto by_target = [&](const Committee& committee, std::vector<double>& deviations) {
    std::vector<double> own;
    for (int k = 0; const Target& target : shared.targets) {
      double variance = 0;
      for (int c = 0; c < deviations.size(); ++c) variance += square(shared.loadings(k, c) * deviations[c]);
      own.push_back(std::sqrt(target.leftover + committee.target_factor(k++) * variance));
    }
    deviations = std::move(own);
  };
  const auto restore = [&](Committee& committee, std::optional<LeaveOneOut>& estimate) {
    for (Member& member : committee.members) by_target(committee, member.noise_sd);
    if (!estimate) return;
    auto& [rmse, log_likelihood, error_rate, noise_sd] = *estimate;
    by_target(committee, rmse);
    by_target(committee, noise_sd);
    log_likelihood = 0;
    for (const double own : rmse) log_likelihood += Student(0).log_density(1) - std::log(own);
  };
  const bool alone = model.committee.members.empty();
  restore(model.best, alone ? model.record.leave_one_out : model.record.best_leave_one_out);
  if (!alone) restore(model.committee, model.record.leave_one_out);
  for (FrontNetwork& own : model.front) restore(own.packed, own.leave_one_out);
}

void train(Run& run, Recipe recipe, TrainingRows rows, ModelData& model) {
  History& history = model.record.history;
  rows = arrange(run, std::move(rows), recipe.preparation, recipe.search.seed);
  const Encoding whole = rows.encoding;
  Kernels kernels(recipe.kernels);
  const auto fit_kernels = [&] {
    // Past this width, screening is still to come.
    if (!kernels.takes(rows.size(), rows.encoding.outputs()) || rows.encoding.features.size() > kMostSearchFeatures)
      return;
    kernels.fit(run, rows.encoded(), rows.encoding);
  };
  fit_kernels();
  const auto misses_features = [&](const TrainingRows& fewer) {
    return kernels.takes(fewer.size(), fewer.encoding.outputs()) &&
           !kernels.do_with_fewer(run, fewer.encoded(), fewer.encoding);
  };
  const auto prefers = [&](const TrainingRows& other) {
    return kernels.takes(other.size(), other.encoding.outputs()) &&
           kernels.do_better_on(run, other.encoded(), other.encoding);
  };
  const auto needs_groups = [&](const TrainingRows& grouped) -> std::optional<bool> {
    if (!kernels.takes(grouped.size(), grouped.encoding.outputs())) return std::nullopt;
    return kernels.need_groups(run, grouped.encoded(), grouped.encoding);
  };
  rows = prepare(run, std::move(rows), recipe.preparation, recipe.search.seed,
                 {!kernels.finds_no_noise(), kernels.predict_closely(), misses_features, prefers, needs_groups});
  fit_kernels();
  lighten(recipe, family_of(model.likelihood), rows.size(), static_cast<int>(rows.encoding.features.size()),
          rows.encoding.outputs());
  SearchPlan& plan = recipe.search;
  bool rivalled = false;
  plan.is_rivalled = [&](const Candidate& network) { return rivalled = kernels.rival(network); };
  Found found = on_more_rows(guided_search(run, rows, plan, history), recipe.refinement);
  const Encoding& encoding = rows.encoding;
  Encoding unscreened = with_dropped_features(encoding, whole);
  found.all.all_features = static_cast<int>(unscreened.features.size());
  found.all.every_feature = [&](std::span<const int> places) {
    std::vector<int> own(places.size());
    std::ranges::transform(places, own.begin(), [&](int place) { return rows.rows[place]; });
    return encode_inputs(unscreened, rows.table, own).values;
  };
  for (const SharedCandidate& candidate : found.pool.ranked()) history.ranking.push_back(record_of(*candidate));
  const SharedCandidate best = choose_best(found, recipe.refinement);
  if (rivalled) {
    run.notes.push_back(
        phrase("Kernels did about as well as the grown networks, or better, so evolution was kept short. "
               "Set {generations} for a longer search.")
            .text());
  }

  if (kernels.cut_short()) run.begin({"fitting kernels", 0.6});
  fit_kernels();
  NoisePlan noise_plan = recipe.noise;
  noise_plan.may_skew = !rows.shared;  // Components are summed by their variances alone.
  if (kernels.shows_misfit(*best)) noise_plan.rich_rounds.reset();
  const NoiseRules noise = choose_noise(found.search, *best, noise_plan);
  const Findings findings{found, encoding, unscreened, best, kernels, noise};
  Products products = make_products(findings, recipe, unscreened);
  note_screening(run, rows, unscreened, products.unscreened);
  model.encoding = products.unscreened ? unscreened : encoding;
  store(std::move(products), model);
  warn_of_wide_groups(run, encoding, model.best.members.front());
  model.record.tied_inputs = tied_inputs(rows, model.encoding, model.relevance);
  if (rows.shared) restore_targets(*rows.shared, model);
  note_outcome(run, model, kernels);
  run.advance(1, 1);
}

void record_run(Run& run, FitRecord& record) {
  record.notes = std::move(run.notes);
  for (const Phrase& warning : run.warnings) record.warn(warning);
  record.networks_trained = run.networks_trained();
  record.seconds = run.seconds();
  record.backend_seconds = run.backend_seconds();
  record.stop_reason = run.interrupted()       ? StopReason::interrupted
                       : run.ran_out_of_time() ? StopReason::time_limit
                                               : StopReason::finished;
}

BackendMaker chosen_backend(const FitOptions& options) {
  return [&] { return select_backend(options.backend, options.device, thread_count(options.threads)); };
}

Model fit_table(const BackendMaker& make_backend, const Table& table, const FitOptions& given, const Monitor& monitor,
                bool for_campaign) {
  check_options(given);
  std::vector<std::string> warnings;
  TrainingRows rows{table, learn_encoding(table, given, &warnings)};
  rows.rows = rows_with_target(rows.encoding, table);
  ModelData model{.likelihood = likelihood_for(rows.encoding)};
  const std::unique_ptr<Backend> backend = with_checkpoint(make_backend(), table, given);
  Recipe recipe = make_recipe(given, family_of(model.likelihood), backend->preferred_batch());
  if (for_campaign) aim_at_campaign(recipe, rows);

  FitRecord& record = model.record = {.options = recipe.options, .warnings = std::move(warnings)};
  record.rows = rows.size();
  record.rows_dropped = table.rows() - record.rows;
  Run run(*backend, limits_of(given, monitor));
  run.warnings = recipe.warnings;
  train(run, recipe, std::move(rows), model);
  record_run(run, record);
  record.backend = backend->name();
  return Model(std::make_shared<ModelData>(std::move(model)));
}

}  // namespace

Model fit_with(const BackendMaker& make_backend, const Table& table, const FitOptions& options,
               const Monitor& monitor) {
  return fit_table(make_backend, table, options, monitor, false);
}

Model fit(const Table& table, const FitOptions& options, const Monitor& monitor) {
  return fit_with(chosen_backend(options), table, options, monitor);
}

Model fit_for_campaign(const Table& table, const FitOptions& options, const Monitor& monitor) {
  return fit_table(chosen_backend(options), table, options, monitor, true);
}

}  // namespace evinet
