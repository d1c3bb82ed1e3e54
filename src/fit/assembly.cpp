#include "fit/assembly.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "base/words.hpp"
#include "fit/class_committee.hpp"
#include "fit/presets.hpp"
#include "fit/relevance.hpp"
#include "fit/wide_networks.hpp"
#include "network/topology.hpp"
#include "options/parsers.hpp"
#include "search/race.hpp"
#include "search/simplify.hpp"
#include "search/starts.hpp"

namespace evinet {
namespace {

/// The most weights of a wide network, unless --max-weights is lower.
constexpr int kMostWideWeights = 600;
constexpr int kStepsOnMoreRows = 34;
constexpr int kPopulationOnMoreRows = 8;
/// A few samples are worse than as many trained networks. With many rows the posterior is near enough to Gaussian, and
/// too narrow for short chains.
constexpr int kFewestSamples = 16;
constexpr int kMostRowsToSample = 2000;

std::vector<SharedCandidate> leaders(const Pool& pool, int count) {
  return {pool.ranked().begin(), pool.ranked().begin() + std::min<std::ptrdiff_t>(count, std::ssize(pool.ranked()))};
}

/// The candidates, trained on from where they are on the search's rows. Empty if the run stops first.
Pool trained_on(const Search& search, std::span<const SharedCandidate> candidates, int steps, RaceRules rules = {}) {
  std::vector<TrainJob> jobs;
  for (const SharedCandidate& candidate : candidates)
    jobs.emplace_back(warm_job(search, candidate->network())).budget = steps;
  rules.retraining = true;
  Pool pool;
  for (const SharedCandidate& candidate : train_each(search, std::move(jobs), rules)) pool.add(candidate);
  return pool;
}

class Assembler {
 public:
  Assembler(const Search& search, const TrainingSet& all, const FitOptions& options, Pool pool, ModelData& model)
      : search_(search),
        all_(all),
        options_(options),
        effort_(effort_of(options)),
        pool_(std::move(pool)),
        model_(model) {}

  void run() {
    Run& run = search_.run;
    if (pool_.empty()) fall_back_on_constant();
    run.begin("simplifying", automatic() ? 0.35 : 0.92);
    move_to(all_.first(effort_.committee_rows));
    choose_best();
    for (const SharedCandidate& candidate : pool_.ranked())
      model_.record.history.ranking.push_back(record_of(*candidate));
    choose_noise();

    // If the evidence prefers a line to every network, a committee of networks would only add noise.
    const bool simple = all_.regression() ? best_->topology().count == 2 : is_constant(best_->network());
    if (effort_.members > 1 && !simple && !run.interrupted() && !appoint_sampled_committee()) appoint_committee();
    run.begin("finishing", 1);
    appoint_best();
  }

 private:
  [[nodiscard]] bool automatic() const { return options_.method == Method::automatic; }
  [[nodiscard]] bool searched_freely() const {
    return options_.method != Method::fixed && options_.preset != Preset::paper &&
           options_.fitness == Fitness::evidence;
  }
  /// How many of the pool's networks may serve on the committee.
  [[nodiscard]] int nominations() const {
    return automatic() && all_.regression() ? std::max(2, effort_.members / 4) : effort_.members;
  }

  void fall_back_on_constant() {
    Search plain = search_;
    plain.training.schedule = {};
    plain.scoring = {};
    const TrainJob job = constant_job(plain);
    pool_.add(score(search_.run.train({&job, 1}, {.essential = true}).front(), plain.set, plain.scoring));
    if (pool_.empty()) throw std::runtime_error("not even a constant could be fitted to this table.");
    model_.record.warnings.emplace_back(
        search_.run.ran_out_of_time()
            ? "Time ran out before any network was trained, so the model is a constant. Raise --time-limit."
            : "No network was trained to a usable result, so the model is a constant.");
  }

  /// Moves the pool's leaders to a larger sample, if there is one.
  void move_to(const TrainingSet& larger) {
    if (larger.rows() <= search_.set.rows()) return;
    std::vector<SharedCandidate> moving = leaders(pool_, nominations());
    const SharedCandidate best = pool_.best(search_.scoring.slack);
    if (std::ranges::count(moving, best) == 0) moving.push_back(best);
    Search further = search_.on(larger);
    further.scoring.unfinished_cost = 0;
    Pool moved = trained_on(further, moving, kStepsOnMoreRows);
    if (moved.empty()) return;
    pool_ = std::move(moved);
    // Many more rows support a larger network than the sample did, so evolution goes on a little.
    if (automatic() && larger.rows() >= 2 * search_.set.rows() && best->topology().count > 2) {
      Evolution evolution = evolution_of(options_);
      evolution.population = std::min(evolution.population, kPopulationOnMoreRows);
      evolution.restarts = 1;
      further.training.epochs = std::min(further.training.epochs, 2 * kStepsOnMoreRows);
      History unrecorded;
      evolve(further, evolution, pool_, unrecorded);
    }
    search_.set = larger;
  }

  void choose_best() {
    best_ = pool_.best(search_.scoring.slack);
    if (!searched_freely()) return;
    // A search leaves its networks when they no longer look like changing places; the best deserves its whole budget.
    if (best_->trained.status == TrainStatus::unfinished) {
      const Pool finished = trained_on(search_, {&best_, 1}, search_.training.epochs);
      if (finished.top_fitness() > best_->fitness) best_ = finished.ranked().front();
    }
    const SharedCandidate simpler = search_.set.regression() || automatic() ? simplified(search_, best_) : best_;
    const int removed = live_weight_count(best_->network()) - live_weight_count(simpler->network());
    if (removed > 0) {
      model_.record.notes.push_back(fmt::format("Removed {} from the best network.", counted(removed, "idle weight")));
    }
    best_ = simpler;
  }

  void choose_noise() {
    if (!all_.regression()) return;
    if (automatic() && !search_.run.interrupted()) finishing_.noise = supported_noise(search_, *best_);
    const NoiseKind& noise = finishing_.noise;
    if (noise.varies) model_.record.notes.emplace_back("The noise depends on the inputs.");
    if (noise.degrees_of_freedom > 0) {
      model_.record.notes.push_back(
          fmt::format("The noise has heavy tails: Student's t with {} degrees of freedom.", noise.degrees_of_freedom));
    }
    // One beta serves all targets during the search; here each gets its own.
    finishing_.rounds = noise.varies || noise.degrees_of_freedom > 0 ? effort_.noise_rounds
                        : all_.outputs() > 1                         ? 2
                                                                     : 0;
    finishing_.trust_beta = *options_.update_every == 0 && options_.preset != Preset::paper;
    if (finishing_.trust_beta || (options_.preset == Preset::paper && options_.method != Method::grow))
      finishing_.rounds = 0;
  }

  [[nodiscard]] Appointed appoint(const TrainingSet& set, std::span<const Nominee> nominees, int members) const {
    if (!set.regression()) return appoint_classifiers(set, nominees);
    return appoint_regressors(set, model_.encoding, nominees,
                              {members, finishing_.noise.degrees_of_freedom, searched_freely()});
  }

  bool appoint_sampled_committee() {
    if (options_.max_weights) return false;  // The sampled network would pass the limit.
    const std::vector<Activation> allowed = parse_activations(options_.activations);
    if (!std::ranges::all_of(kSampledActivations, [&](Activation own) { return std::ranges::count(allowed, own) > 0; }))
      return false;
    if (all_.regression() || effort_.sampling.samples < kFewestSamples || all_.rows() > kMostRowsToSample) return false;
    search_.run.begin("sampling", 0.97);
    std::vector<Network> samples = sample_classifiers(search_, effort_.sampling);
    if (samples.size() < kFewestSamples) return false;
    Appointed appointed = appoint_samples(search_, std::move(samples));
    model_.committee = std::move(appointed.committee);
    model_.record.leave_one_out = appointed.leave_one_out;
    model_.record.notes.emplace_back("The committee is a sample from the posterior of one wide network.");
    return true;
  }

  void appoint_committee() {
    std::vector<SharedCandidate> candidates = leaders(pool_, nominations());
    // An unguarded search keeps networks that interpolate, and leave-one-out would take those for the most accurate.
    std::erase_if(candidates, [&](const SharedCandidate& own) { return !score(own->trained, search_.set, {}).fit(); });
    if (automatic() && all_.regression()) {
      search_.run.begin("training the committee", 0.7);
      const auto wide =
          train_wide_networks(search_, effort_, parse_activations(options_.activations),
                              live_weight_count(best_->network()), options_.max_weights.value_or(kMostWideWeights));
      candidates.insert(candidates.end(), wide.begin(), wide.end());
    }
    search_.run.begin("choosing the committee", 0.97);
    if (search_.run.interrupted()) return;
    const std::vector<Nominee> nominees = finish_members(search_, model_.encoding, candidates, finishing_);
    if (nominees.size() < 2) return;
    Appointed appointed = appoint(search_.set, nominees, effort_.members);
    model_.committee = std::move(appointed.committee);
    model_.record.leave_one_out = appointed.leave_one_out;
  }

  void appoint_best() {
    std::vector<Nominee> nominee;
    if (all_.rows() > search_.set.rows()) {
      Search whole = search_.on(all_);
      const Pool finished = trained_on(
          whole, {&best_, 1}, options_.method == Method::fixed ? search_.training.epochs : kStepsOnMoreRows / 2,
          {.score_stopped = false});
      if (finished.empty()) {
        model_.record.notes.push_back(
            fmt::format("The best network was trained on only {} of the rows.", search_.set.rows()));
      } else {
        best_ = finished.ranked().front();
        // The noise is fitted on the sample, where the units' values fit in memory. A stopped run has no time for more.
        if (!finishing_.noise.varies && finishing_.rounds == 0 && !search_.run.stopped()) {
          Finishing stoppable = finishing_;
          stoppable.essential = false;
          nominee = finish_members(whole, model_.encoding, {&best_, 1}, stoppable);
          if (!nominee.empty()) search_.set = all_;
        }
      }
    }
    if (nominee.empty()) nominee = finish_members(search_, model_.encoding, {&best_, 1}, finishing_);
    if (nominee.empty())
      throw std::runtime_error("the best network's posterior could not be computed. Try a larger --alpha.");
    Appointed appointed = appoint(search_.set, nominee, 1);
    model_.best = std::move(appointed.committee);
    if (model_.committee.members.empty()) model_.record.leave_one_out = appointed.leave_one_out;
    if (options_.method == Method::fixed && !appointed.leave_one_out) {
      model_.record.warnings.emplace_back(
          "The network has too many effective weights for these rows, so its error bars may be too narrow. Choose "
          "smaller --layers, or check with cv.");
    }
    model_.relevance = input_relevance(search_.run, search_.set.data, model_.best.members.front().network);
  }

  Search search_;  // Its set grows from the search's sample to the committee's.
  const TrainingSet& all_;
  const FitOptions& options_;
  Effort effort_;
  Pool pool_;
  ModelData& model_;
  SharedCandidate best_;
  Finishing finishing_;
};

}  // namespace

void assemble(const Search& search, const TrainingSet& all, const FitOptions& options, Pool pool, ModelData& model) {
  Assembler(search, all, options, std::move(pool), model).run();
}

}  // namespace evinet
