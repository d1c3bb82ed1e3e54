#include "search/plan.hpp"

#include <fmt/format.h>

#include <ranges>
#include <stdexcept>

#include "base/words.hpp"
#include "evinet/error.hpp"
#include "network/topology.hpp"
#include "run/race.hpp"
#include "run/starts.hpp"
#include "search/simplify.hpp"

namespace evinet {
namespace {

// Tuned on hard inputs.
constexpr double kRowsOfRarestClass = 40;
constexpr double kMostRowsForRareClass = 30'000;
/// However wide the table, a search has room for this many hidden units.
constexpr int kFewestUnits = 6;

/// A rare class enlarges the sample, so that enough of its rows are there.
int sample_size(const TrainingSet& all, int usual) {
  if (all.family().has_noise) return usual;
  double rarest = all.rows();
  for (int k = 0; k < all.outputs(); ++k) {
    const auto members = static_cast<double>(std::ranges::count(all.data.targets->column(k), 1.0));
    rarest = std::min({rarest, members, all.rows() - members});
  }
  return std::max(usual, static_cast<int>(std::min(kMostRowsForRareClass, kRowsOfRarestClass * all.rows() / rarest)));
}

int max_weights_of(const SearchPlan& plan, int inputs, int outputs) {
  const int linear = (inputs + 1) * outputs;
  if (plan.given_max_weights && *plan.given_max_weights < outputs) {
    throw InputError(phrase("even a constant has {}, more than the limit of {}.", counted(outputs, "weight"),
                            *plan.given_max_weights),
                     phrase("Raise {max_weights}."));
  }
  const std::optional<int> given = plan.prunes_to_limit ? std::nullopt : plan.given_max_weights;
  const int limit = given.value_or(kMaxNetworkWeights);
  if (linear > limit) {
    throw InputError(
        phrase("even a linear model of {} inputs has {} weights, more than the limit of {}.", inputs, linear, limit),
        given ? phrase("Raise {max_weights}.") : phrase("Choose fewer with {inputs}."));
  }
  return std::min(limit,
                  std::max({plan.given_max_weights.value_or(0), plan.usual_max_weights, least_room(inputs, outputs)}));
}

std::vector<TrainJob> fixed_jobs(const Search& search, const FixedShape& shape, int limit) {
  const Topology topology = perceptron(search.set.inputs(), shape.hidden, search.set.outputs());
  if (!is_valid(topology) || topology.weight_count() > limit) {
    throw InputError(phrase("{layers} {} on {} inputs has more than the limit of {} weights.", shape.text,
                            search.set.inputs(), limit),
                     phrase("Choose smaller layers."));
  }
  std::vector<TrainJob> jobs;
  jobs.reserve(shape.restarts);
  for (int restart = 0; restart < shape.restarts; ++restart) jobs.push_back(fresh_job(search, topology, restart));
  return jobs;
}

std::vector<TrainJob> baseline_jobs(const Search& search) {
  const Topology linear = perceptron(search.set.inputs(), {}, search.set.outputs());
  std::vector<TrainJob> jobs = {constant_job(search)};
  const int widths = search.set.family().learns_prior ? 1 : static_cast<int>(kInputScales.size());
  for (int restart = 0; restart < widths && linear.inputs() > 0; ++restart) {
    jobs.push_back(fresh_job(search, linear, restart));
  }
  return jobs;
}

Pool run_parts(const Search& search, const SearchPlan& plan, History& history) {
  search.run.begin(plan.first_stage);
  if (plan.fixed) {
    return Pool(
        train_each(search, fixed_jobs(search, *plan.fixed, plan.given_max_weights.value_or(kMaxNetworkWeights))));
  }
  const bool has_inputs = search.set.inputs() > 0;
  Pool pool(plan.baselines || !has_inputs ? train_each(search, baseline_jobs(search)) : std::vector<SharedCandidate>());
  if (!has_inputs) return pool;

  const auto with_sparsity = [&](auto growth) {
    growth.sparsity = plan.sparsity(search.set.rows());
    return growth;
  };
  History unrecorded;
  if (plan.growth) grow(search, with_sparsity(*plan.growth), pool, plan.records_growth ? history : unrecorded);
  if (plan.sparse_growth) grow_sparse(search, with_sparsity(*plan.sparse_growth), pool, history);
  if (plan.evolution) {
    search.run.begin(plan.evolving);
    const bool lesser = plan.lesser_evolution && !pool.empty() && plan.is_rivalled(*pool.ranked().front());
    evolve(search, lesser ? *plan.lesser_evolution : *plan.evolution, pool, history);
  }
  return pool;
}

/// From the targets' means, without training: there may be no time for a step. Its evidence is BIC's estimate.
TrainResult untrained_constant(const Search& search) {
  const TrainingSet& set = search.set;
  TrainResult constant{constant_job(search).network, {}, {.gamma = 1.0 * set.outputs()}, TrainStatus::converged};
  Network& network = constant.network;
  for (int k = 0; k < set.outputs(); ++k) {
    double total = 0;
    double sum = 0;
    for (int row = 0; row < set.rows(); ++row) {
      total += row_noise_weights(set.data, row)[k];
      sum += row_noise_weights(set.data, row)[k] * (*set.data.targets)(row, k);
    }
    const double mean = set.numbers ? sum / std::max(total, 1e-300) : (sum + 0.5) / (total + 1);
    const double odds = mean / (set.outputs() == 1 ? 1 - mean : 1);
    network.weights[network.topology.bias_start(1) + k] = set.numbers ? mean : std::log(odds);
  }
  const double error = constant.evidence.data_error =
      search.run.evaluate_one({set.data, &network, {.gradient = true}}).data_error;
  if (set.numbers) network.beta = std::min(set.values() / (2 * error), kMaxBeta);
  constant.evidence.log_evidence = set.family().bic(error, 0, set.outputs(), set.rows(), set.outputs());
  return constant;
}

Pool constant_alone(const Search& search) {
  Pool pool;
  pool.add(score(untrained_constant(search), search.set, {}));
  if (pool.empty()) throw std::runtime_error("not even a constant could be fitted to this table.");
  search.run.warnings.emplace_back(
      search.run.ran_out_of_time()
          ? phrase("Time ran out before any network was trained, so the best one is a constant. Raise {time_limit}.")
          : phrase("No network was trained to a usable result, so the best one is a constant."));
  return pool;
}

}  // namespace

int least_room(int inputs, int outputs) {
  return std::max((inputs + 1) * outputs, kFewestUnits * (inputs + 1 + outputs) + outputs);
}

Found run_search(Run& run, const TrainingSet& all, const SearchPlan& plan, History& history) {
  const Search search{run,           all.first(plan.rows ? sample_size(all, *plan.rows) : all.rows()),
                      plan.training, plan.scoring,
                      plan.seed,     max_weights_of(plan, all.inputs(), all.outputs())};
  Pool pool = run_parts(search, plan, history);
  return {search, all, pool.empty() ? constant_alone(search) : std::move(pool)};
}

Found on_more_rows(const Found& found, const Refinement& plan) {
  const Search& search = found.search;
  search.run.begin(plan.stage);
  const TrainingSet larger = found.all.first(plan.rows);
  if (larger.rows() <= search.set.rows()) return found;
  std::vector<SharedCandidate> moving = found.pool.leaders(plan.leaders);
  const SharedCandidate best = found.pool.best(search.scoring.slack);
  if (std::ranges::count(moving, best) == 0) moving.push_back(best);
  Search further = search.on(larger);
  further.scoring.unfinished_cost = 0;
  Pool moved = trained_on(further, moving, plan.steps);
  if (moved.empty()) return found;
  if (plan.evolution && larger.rows() >= 2 * search.set.rows() && best->topology().has_hidden_layer()) {
    further.training.epochs = std::min(further.training.epochs, 2 * plan.steps);
    History unrecorded;
    evolve(further, *plan.evolution, moved, unrecorded);
  }
  const auto earlier = std::views::values(found.pool.champions());
  return {search.on(larger), found.all, std::move(moved), {earlier.begin(), earlier.end()}};
}

SharedCandidate choose_best(const Found& found, const Refinement& plan) {
  const Search& search = found.search;
  SharedCandidate best = found.pool.best(search.scoring.slack);
  // A search leaves its networks when they no longer look like changing places.
  if (plan.finishes_best && best->trained.status == TrainStatus::unfinished) {
    const Pool finished = trained_on(search, {&best, 1}, search.training.epochs);
    if (finished.top_fitness() > best->fitness) best = finished.ranked().front();
  }
  if (!plan.simplifies) return best;
  SharedCandidate simpler = simplified(search, best);
  if (const int removed = live_weight_count(best->network()) - live_weight_count(simpler->network()); removed > 0) {
    search.run.notes.push_back(fmt::format("Removed {} from the best network.", counted(removed, "idle weight")));
  }
  return simpler;
}

Found within_limit(const Found& found, const SharedCandidate& best, int max_weights) {
  std::vector<SharedCandidate> networks = found.pool.ranked();
  const auto add = [&](const SharedCandidate& own) {
    if (std::ranges::count(networks, own) == 0) networks.push_back(own);
  };
  add(best);
  std::ranges::for_each(std::views::values(found.pool.champions()), add);
  std::erase_if(networks, [&](const SharedCandidate& own) { return live_weight_count(own->network()) > max_weights; });
  Pool pool(networks);
  if (live_weight_count(best->network()) > max_weights) pool.add(cut_down(found.search, *best, max_weights));
  if (pool.empty()) pool.add(score(untrained_constant(found.search), found.search.set, {}));
  return {found.search, found.all, std::move(pool)};
}

}  // namespace evinet
