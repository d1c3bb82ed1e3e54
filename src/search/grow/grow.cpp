#include "search/grow/grow.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "network/edit.hpp"
#include "rules/random.hpp"
#include "run/starts.hpp"
#include "search/grow/grown_network.hpp"
#include "search/grow/periodogram.hpp"
#include "search/grow/unit_problem.hpp"

namespace evinet {
namespace {

// Tuned on regression.
constexpr int kProposals = 8;
constexpr int kClimbSteps = 12;
constexpr int kRefitSteps = 2;
constexpr int kPolishSteps = 30;

// Not tuned: a bound on time or memory.
/// Values of tangents held at once, unless one path alone has more. They grow with the square of the outputs.
constexpr double kMostTangentValues = 3e7;

/// One network as it grows.
struct Path {
  int number = 0;
  Network network;
  double best_score = kUnfit;
  int misses = 0;  ///< Sizes since the best.
  std::vector<NetworkRecord> records;

  [[nodiscard]] double input_scale() const { return kInputScales[number % kInputScales.size()]; }
};

class Grower {
 public:
  Grower(const Search& search, const Growth& growth, Pool& pool) : search_(search), growth_(growth), pool_(pool) {}

  std::vector<NetworkRecord> run() {
    const TrainJob start = constant_job(search_);
    const TrainResult constant = search_.run.train({&start, 1}).front();
    if (constant.status == TrainStatus::stopped) return {};
    paths_.resize(growth_.paths);
    for (int number = 0; number < growth_.paths; ++number) {
      paths_[number].number = number;
      take(paths_[number], constant);
      active_.push_back(&paths_[number]);
    }
    const int most_units = (search_.max_weights - search_.set.outputs()) / unit_weights();
    for (int round = 0; round < 2 * most_units && !active_.empty() && !search_.run.stopped(); ++round) {
      // How many rounds there will be is not known; this nears 1 as they go on.
      search_.run.advance(1 - 1 / (1 + square(round / (most_units + 1.0))), 0);
      add_units(round);
      refit();
      polish();
      std::erase_if(active_, [&](const Path* path) { return finished(*path); });
    }
    return std::max_element(paths_.begin(), paths_.end(),
                            [](const Path& a, const Path& b) { return a.best_score < b.best_score; })
        ->records;
  }

 private:
  [[nodiscard]] int unit_weights() const { return search_.set.inputs() + 1 + search_.set.outputs(); }
  [[nodiscard]] int patience() const { return search_.set.family().learns_prior ? 3 : 2; }

  [[nodiscard]] bool finished(const Path& path) const {
    const int next_size = (path.network.topology.hidden_units() + 1) * unit_weights() + search_.set.outputs();
    return path.misses >= patience() || next_size > search_.max_weights;
  }

  void take(Path& path, TrainResult trained) {
    Scoring scoring = kGrowthScoring;
    scoring.fitness = search_.scoring.fitness;
    const double charge = growth_.sparsity * trained.evidence.gamma;
    const double value = score(trained, search_.set, scoring).fitness - charge;
    path.misses = value > path.best_score ? 0 : value > kUnfit ? path.misses + 1 : patience();
    path.best_score = std::max(path.best_score, value);
    path.network = trained.network;
    wrap_phases(path.network);

    Candidate candidate = score(std::move(trained), search_.set, search_.scoring);
    candidate.fitness -= charge;
    if (candidate.fit()) path.records.push_back(record_of(candidate));
    if (candidate.topology().has_hidden_layer()) pool_.add(std::move(candidate));
  }

  /// Draws from the prior, each for one of the outputs, and a sine at the residuals' strongest wave.
  void propose(const Path& path, int round, std::span<const UnitProblem> problems, std::vector<UnitJob>& jobs) const {
    const int inputs = search_.set.inputs();
    const Family& family = search_.set.family();
    const double start_alpha = input_alpha(inputs, path.input_scale());
    Random random(derive_key(search_.seed, Stream::proposal, path.number, round));
    for (int k = 0; k < kProposals && !growth_.activations.empty(); ++k) {
      const int kinds = static_cast<int>(growth_.activations.size());
      UnitJob job{.problem = &problems[(k / kinds) % problems.size()],
                  .activation = growth_.activations[(k + round * kProposals) % kinds],
                  .budget = kClimbSteps};
      const double alpha = std::min(start_alpha, grown_input_alpha(path.network, job.activation, start_alpha));
      job.objective = {grown_output_alpha(search_), growth_.sparsity, alpha,
                       family.learns_prior ? std::min(alpha, kClassHiddenAlpha) : kClassHiddenAlpha};
      for (int input = 0; input < inputs; ++input) job.theta.push_back(random.normal() / std::sqrt(alpha));
      job.theta.push_back(random.normal() / std::sqrt(job.objective.bias_alpha));
      jobs.push_back(std::move(job));
    }
    if (!growth_.waves || !family.has_noise || path.number != 0) return;
    const UnitProblem& problem = problems.front();
    if (const auto wave = strongest_wave(problem.data, problem.residual)) {
      std::vector<double> theta(inputs + 1, 0.0);
      theta[wave->input] = wave->frequency;
      theta.back() = wave->phase;
      const double alpha = 1 / square(wave->frequency);
      jobs.push_back({&problem, Activation::sin, theta, {grown_output_alpha(search_), 0, alpha, alpha}, kClimbSteps});
    }
  }

  struct Survey {
    std::vector<Evaluation> seen;                    ///< For each active path.
    std::vector<std::vector<UnitProblem>> problems;  ///< For each path, one for each output whose turn it is.
  };

  [[nodiscard]] Survey survey(int round) const {
    const TrainingSet& set = search_.set;
    const int kinds = static_cast<int>(growth_.activations.size());
    const int turns = kinds == 0 ? 1 : std::min(set.outputs(), (kProposals + kinds - 1) / kinds);
    Survey result;
    while (result.seen.size() < active_.size()) {
      std::vector<EvaluateJob> looks;
      double values = 0;
      for (const Path* path : std::span(active_).subspan(result.seen.size())) {
        values += set.values() * path->network.topology.weight_count();
        if (!looks.empty() && values > kMostTangentValues) break;
        looks.push_back({set.data, &path->network, {.outputs = true, .units = true, .tangents = true}});
      }
      const std::size_t first = result.seen.size();
      std::ranges::move(search_.run.evaluate(looks), std::back_inserter(result.seen));
      result.problems.resize(result.seen.size());
      parallel_for(static_cast<int>(looks.size()), search_.run.threads(), [&](int look, int) {
        Evaluation& seen = result.seen[first + look];
        for (int turn = 0; seen.finite && turn < turns; ++turn) {
          result.problems[first + look].push_back(
              unit_problem(set.data, *looks[look].network, seen, (round + turn) % set.outputs()));
        }
        seen.tangents.clear();
      });
    }
    return result;
  }

  /// Prunes each active path's network, and inserts the best of its proposals.
  void add_units(int round) {
    const auto [seen, problems] = survey(round);
    std::vector<UnitJob> jobs;
    std::vector<int> starts = {0};
    for (int index = 0; index < active_.size(); ++index) {
      if (seen[index].finite) propose(*active_[index], round, problems[index], jobs);
      starts.push_back(static_cast<int>(jobs.size()));
    }
    const std::vector<UnitResult> units = search_.run.optimise_units(jobs);

    std::vector<Path*> grown;
    for (int index = 0; index < active_.size(); ++index) {
      const auto end = units.begin() + starts[index + 1];
      const auto best = std::max_element(units.begin() + starts[index], end,
                                         [](const UnitResult& a, const UnitResult& b) { return a.value < b.value; });
      if (best == end || !std::isfinite(best->value)) continue;
      Path& path = *grown.emplace_back(active_[index]);
      path.network = with_unit(search_, without_idle_units(path.network, seen[index].units),
                               jobs[best - units.begin()].activation, best->theta, path.input_scale());
    }
    active_ = std::move(grown);
  }

  /// Finds the output weights, with the hidden units as they are.
  void refit() {
    std::vector<EvaluateJob> looks;
    looks.reserve(active_.size());
    for (const Path* path : active_) looks.push_back({search_.set.data, &path->network, {.units = true}});
    const std::vector<Evaluation> seen = search_.run.evaluate(looks);

    std::vector<TrainJob> jobs;
    std::vector<std::pair<Path*, std::vector<int>>> owners;
    for (int index = 0; index < active_.size(); ++index) {
      if (!seen[index].finite) continue;
      OutputLayer layer = output_layer(search_.set.data, active_[index]->network, seen[index].units);
      // The problem is convex, so it needs no damping.
      jobs.push_back({.data = layer.data,
                      .network = layer.linear,
                      .schedule = {.update_every = 0},
                      .progress = {.damping = 1e-6},
                      .budget = kRefitSteps});
      owners.emplace_back(active_[index], std::move(layer.origins));
    }
    const std::vector<TrainResult> results = search_.run.train(jobs, {.retraining = true});
    for (int index = 0; index < owners.size(); ++index) {
      const auto& [path, origins] = owners[index];
      for (int i = 0; i < origins.size(); ++i) path->network.weights[origins[i]] = results[index].network.weights[i];
    }
  }

  /// Trains all weights.
  void polish() {
    std::vector<TrainJob> jobs;
    for (const Path* path : active_) {
      TrainJob& job = jobs.emplace_back(warm_job(search_, path->network));
      job.budget = std::min(job.budget, kPolishSteps);
      if (!search_.set.family().learns_prior) job.schedule.patience = 2;
    }
    std::vector<TrainResult> results = search_.run.train(jobs);
    for (int index = 0; index < active_.size(); ++index) take(*active_[index], std::move(results[index]));
  }

  const Search& search_;
  const Growth& growth_;
  Pool& pool_;
  std::vector<Path> paths_;
  std::vector<Path*> active_;
};

}  // namespace

void grow(const Search& search, const Growth& growth, Pool& pool, History& history) {
  history.growth = Grower(search, growth, pool).run();
}

}  // namespace evinet
