#include "search/sparse/sparse_growth.hpp"

#include <algorithm>

#include "rules/random.hpp"
#include "run/starts.hpp"
#include "search/sparse/one_output.hpp"

namespace evinet {
namespace {

// Not tuned: as published.
constexpr double kNegligibleRound = 1e-6;
constexpr int kNegligibleRounds = 10;

// Not tuned: a bound on time or memory.
constexpr int kSoftmaxSteps = 20;

/// The changes that one round tries on one output's model.
class SparseRound {
 public:
  SparseRound(const Search& search, const SparseGrowth& growth, SparseModel& model)
      : search_(search), growth_(growth), model_(model) {}

  void add_unit(std::uint64_t key) {
    const UnitProblem problem = new_unit_problem(model_);
    const int kinds = static_cast<int>(growth_.activations.size());
    std::vector<UnitJob> jobs;
    jobs.reserve(growth_.starts);
    for (int start = 0; start < growth_.starts; ++start) {
      const Activation activation = growth_.activations[start % kinds];
      const double scale = kInputScales[start / kinds % kInputScales.size()];
      const Network unit = lone_unit(search_.set.inputs(), activation);
      jobs.push_back(climb(problem, activation, random_weights(unit, derive_key(key, start), scale)));
    }
    const std::vector<UnitResult> results = search_.run.optimise_units(jobs);
    const auto best = std::ranges::max_element(results, {}, &UnitResult::value);
    if (auto unit = worthwhile(jobs[best - results.begin()].activation, *best)) {
      SparseParameters trial = model_.parameters;
      trial.units.push_back(std::move(*unit));
      keep_if_better(std::move(trial));
    }
  }

  void optimise_units() {
    for (int index = 0; index < model_.size() && !search_.run.stopped();) {
      const int size = model_.size();
      optimise_unit(index);
      if (model_.size() == size) ++index;
    }
  }

  void update_beta() {
    if (!search_.set.family().has_noise || search_.training.schedule.update_every == 0) return;
    SparseParameters trial = model_.parameters;
    trial.beta = sparse_beta(model_, growth_.sparsity);
    keep_if_better(std::move(trial));
  }

 private:
  [[nodiscard]] UnitJob climb(const UnitProblem& problem, Activation activation, std::vector<double> theta) const {
    return {&problem, activation, std::move(theta), {.sparsity = growth_.sparsity}, growth_.unit_steps};
  }

  [[nodiscard]] std::optional<SparseUnit> worthwhile(Activation activation, const UnitResult& result) const {
    const std::optional<double> alpha = best_alpha(result.factors, growth_.sparsity);
    if (!alpha || !std::isfinite(result.value)) return std::nullopt;
    return sparse_unit(search_.run, model_.data, activation, result.theta, *alpha);
  }

  /// Moves the unit and its precision or, if that does not raise L, the precision alone. An infinite one removes it.
  void optimise_unit(int index) {
    const UnitProblem problem = own_unit_problem(model_, index);
    const SparseUnit old = model_.parameters.units[index];
    std::vector<UnitJob> jobs(2, climb(problem, old.activation, old.theta));
    jobs.back().budget = 0;
    for (const UnitResult& result : search_.run.optimise_units(jobs)) {
      SparseParameters trial = model_.parameters;
      if (auto unit = worthwhile(old.activation, result)) {
        unit->weight = old.weight;
        trial.units[index] = std::move(*unit);
      } else {
        trial.units.erase(trial.units.begin() + index);
      }
      if (keep_if_better(std::move(trial))) return;
    }
  }

  bool keep_if_better(SparseParameters trial) {
    std::optional<SparseModel> changed = refit(search_.run, model_.data, std::move(trial));
    if (!changed || changed->objective(growth_.sparsity) < model_.objective(growth_.sparsity)) return false;
    model_ = std::move(*changed);
    return true;
  }

  const Search& search_;
  const SparseGrowth& growth_;
  SparseModel& model_;
};

class SparseGrower {
 public:
  SparseGrower(const Search& search, const SparseGrowth& growth) : search_(search), growth_(growth) {}

  void run(Pool& pool, History& history) {
    const int outputs = search_.set.outputs();
    for (int output = 0; output < outputs; ++output) {
      auto constant = refit(search_.run, output_view(search_.set.data, output),
                            {.beta = search_.set.family().has_noise ? search_.training.beta : 1.0});
      if (!constant) return;
      SparseRound(search_, growth_, models_.emplace_back(std::move(*constant))).update_beta();
    }
    int units_left = (growth_.max_weights - outputs) / (search_.set.inputs() + 1 + outputs);
    for (int output = 0; output < outputs; ++output) {
      const int waiting = outputs - output;
      grow_output(output, (units_left + waiting - 1) / waiting, history);
      units_left -= models_[output].size();
    }
    record(history);
    const bool softmax = search_.set.data.likelihood == Likelihood::softmax;
    pool.add(candidate(softmax ? at_softmax_mode(merged().network) : merged()));
  }

 private:
  void grow_output(int output, int most_units, History& history) {
    SparseModel& model = models_[output];
    SparseRound round(search_, growth_, model);
    int idle = 0;
    for (int number = 0; number < growth_.most_rounds && idle < kNegligibleRounds && !search_.run.stopped(); ++number) {
      const double done = (output + static_cast<double>(number) / growth_.most_rounds) / search_.set.outputs();
      search_.run.advance(done, done);
      SparseModel before = model;
      if (model.size() < most_units) round.add_unit(derive_key(search_.seed, Stream::proposal, output, number));
      round.optimise_units();
      round.update_beta();
      idle = model.objective(growth_.sparsity) - before.objective(growth_.sparsity) < kNegligibleRound ? idle + 1 : 0;
      if (model.size() == before.size()) continue;
      std::swap(model, before);
      record(history);
      std::swap(model, before);
    }
  }

  /// The models as one network. Its evidence is that of the separate problems together.
  [[nodiscard]] TrainResult merged() const {
    TrainResult result{.network = merged_network(models_), .status = TrainStatus::converged};
    Evidence& sum = result.evidence;
    for (const SparseModel& model : models_) {
      const Evidence& own = model.at_mode.evidence;
      sum = {sum.data_error + own.data_error, sum.penalty + own.penalty, sum.gamma + own.gamma,
             sum.log_det + own.log_det, sum.log_evidence + own.log_evidence};
    }
    return result;
  }

  /// Logits fitted one against all are not at softmax's posterior mode, which the error bars need.
  [[nodiscard]] TrainResult at_softmax_mode(Network network) const {
    const TrainJob job{.data = search_.set.data,
                       .network = std::move(network),
                       .schedule = {.update_every = 0, .patience = 2},
                       .budget = search_.run.stopped() ? 0 : kSoftmaxSteps};
    return std::move(search_.run.train({&job, 1}, {.essential = true}).front());
  }

  [[nodiscard]] Candidate candidate(TrainResult trained) const {
    Candidate candidate{std::move(trained)};
    if (candidate.trained.status == TrainStatus::diverged) return candidate;
    const Evidence& evidence = candidate.trained.evidence;
    candidate.log_evidence = evidence.log_evidence + search_.set.evidence_shift(candidate.topology());
    candidate.fitness = candidate.log_evidence - growth_.sparsity * evidence.gamma;
    return candidate;
  }

  void record(History& history) const { history.growth.push_back(record_of(candidate(merged()))); }

  const Search& search_;
  const SparseGrowth& growth_;
  std::vector<SparseModel> models_;
};

}  // namespace

void grow_sparse(const Search& search, const SparseGrowth& growth, Pool& pool, History& history) {
  SparseGrower(search, growth).run(pool, history);
}

}  // namespace evinet
