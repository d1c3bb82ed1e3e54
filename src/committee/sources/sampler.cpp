#include "committee/sources/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "base/parallel.hpp"
#include "committee/sources/chain_targets.hpp"
#include "committee/sources/wide_design.hpp"
#include "run/group_fit.hpp"

namespace evinet {
namespace {

// Tuned on tables.
constexpr int kLegs = 12;
/// The latest legs' draws are used, and never those of the first third.
constexpr int kWarmUpParts = 3;
constexpr float kStepSize = 0.06F;
constexpr float kFriction = 0.4F;
constexpr int kFewestAveraged = 4;
/// A long table counts at first as only this many rows, where chains move quickly, and in full from this leg on.
constexpr double kFirstRows = 2000;
constexpr int kFullLeg = 6;
/// Past those rows, a batch and a chain's length grow with these powers of them. A step shrinks with this of the
/// batches.
constexpr double kBatchPower = 0.3;
constexpr double kLengthPower = 0.15;
constexpr double kStepPower = 0.15;
/// Chains give up if their squared error is this many times the small network's, halfway.
constexpr double kHopelessRatio = 2.5;
/// Guides follow the chains only below this one. They carry what one chain saw to the others, and so to rows that those
/// hold out, which would let chains that only fit the noise pass for good ones.
constexpr double kLeadingRatio = 0.95;

// Not tuned: a bound on time or memory.
/// In all the draws that a model keeps.
constexpr int kMostKeptWeights = 1'000'000;

struct Walker {
  SampleJob job;
  float caution = 1;  ///< Multiplies its steps.
  std::deque<std::vector<float>> draws;
  std::deque<Matrix> unseen;  ///< Each draw's outputs on its fold's rows.
};

class Sampler {
 public:
  Sampler(const Found& found, WideDesign design, const MemberCandidate& network, const Sampling& plan)
      : run_(found.search.run),
        all_(found.all),
        plan_(plan),
        design_(std::move(design)),
        folded_(network.left_out.outputs.rows),
        data_{design_.places, all_.data.targets, all_.data.noise_weights, all_.rows(), all_.data.likelihood},
        folds_(std::min(plan.folds, folded_)) {
    if (all_.numbers) targets_.emplace(all_, network).fill(data_);
    const int followed = targets_ ? targets_->followed_rows(folded_) : folded_;
    const std::vector<int>* groups = all_.data.groups.get();
    for (int row = 0; row < followed; ++row) {
      const int fold = (groups != nullptr ? (*groups)[row] : row) % std::ssize(folds_);
      folds_[fold].rows.push_back(row);
      if (row < folded_) design_.problem.folds.push_back(fold);
    }
    // All the rows of a group are held out together, wherever they lie.
    const int folded_groups = groups != nullptr ? group_count(all_.first(folded_).data) : 0;
    for (int row = folded_; groups != nullptr && row < all_.rows(); ++row) {
      const int group = (*groups)[row];
      design_.problem.folds.push_back(group < folded_groups ? group % folds_.size() : folds_.size());
    }
    for (Fold& fold : folds_) fold.places = select_rows(*design_.places, fold.rows);
    for (int chain = 0; chain < plan.chains; ++chain)
      start(chain, derive_key(found.search.seed, Stream::sampling, chain));
  }

  /// False if there is nothing to keep.
  bool run() {
    for (int leg = 0; leg < kLegs && !run_.stopped(); ++leg) {
      run_.advance(1.0 * leg / kLegs, (leg + 1.0) / kLegs);
      plan_leg(leg);
      if (!take_leg(leg + 1 - (leg + 1) / kWarmUpParts)) break;
      if (!targets_ || !all_have_drawn()) continue;
      const double ratio = targets_->error_ratio(unseen_outputs(kLegs).outputs);
      if (leg == kFullLeg && ratio > kHopelessRatio) return false;
      if (leg + 1 < kLegs) follow(ratio < kLeadingRatio);
    }
    return all_have_drawn();
  }

  MemberCandidate member(const Search& search, const MemberCandidate& network, const NoiseKind& noise) {
    Member member{.network = network.member.network, .log_evidence = network.member.log_evidence};
    const int kept = std::max(std::min(plan_.draws, kMostKeptWeights / design_.problem.shape.weights()),
                              std::min(plan_.folds, plan_.draws));
    MemberRows unseen = unseen_outputs(kLegs);
    member.draws = std::move(design_.draws);
    // Each chain gives as many as it can, spaced evenly back from its last.
    const int chains = std::min(static_cast<int>(walkers_.size()), kept);
    int held = kLegs;
    for (const Walker& walker : walkers_) held = std::min(held, static_cast<int>(walker.draws.size()));
    const int each = clamped(kept / chains, 1, held);
    for (int turn = 0; turn < each; ++turn) {
      for (int chain = 0; chain < chains; ++chain)
        member.draws->networks.push_back(std::move(walkers_[chain].draws.end()[-1 - turn * held / each]));
    }
    if (!targets_) return {std::move(member), network.fitness, std::move(unseen)};
    const double averaged = 1.0 * std::ssize(walkers_) / std::ssize(folds_);
    targets_->allow_for_chains(variance_between(*member.draws, chains), averaged, chains, unseen);
    return fit_to_unseen(search.on(all_.first(folded_)), std::move(member), data_, unseen, noise);
  }

 private:
  struct Fold {
    std::vector<int> rows;
    Matrix places;
  };

  void start(int chain, std::uint64_t key) {
    const std::vector<float> zeros(design_.problem.prior().variables());
    SampleJob& job =
        walkers_.emplace_back().job = {.problem = &design_.problem,
                                       .leg = {.key = key, .fold = chain % static_cast<int>(folds_.size())},
                                       .state = {zeros, zeros}};
    // From the prior. Smaller weights would be made up for by larger scales, which overfit and are slow to come back.
    Random random(key);
    for (int i = 0; i < design_.problem.shape.weights(); ++i)
      job.state.position[i] = static_cast<float>(random.normal());
  }

  /// The rows that the data count as.
  [[nodiscard]] double worth_at(int leg) const {
    const double first = std::min<double>(kFirstRows, all_.rows());
    return first * std::pow(all_.rows() / first, std::min(1.0, 1.0 * leg / kFullLeg));
  }

  /// More rows get larger batches, more of them and more steps, and so shorter steps against the batches' noise.
  void plan_leg(int number) {
    const double rows = worth_at(number);
    const double batch = plan_.batch_rows * std::pow(std::max(rows / kFirstRows, 1.0), kBatchPower);
    const int batches = std::max(1, static_cast<int>(std::lround(all_.rows() / batch)));
    const double worth = batches * rows / all_.rows();
    const double longer = std::pow(std::max(all_.rows() / kFirstRows, 1.0), kLengthPower);
    for (Walker& walker : walkers_) {
      Leg& leg = walker.job.leg;
      leg.steps = std::max(kFewestAveraged, static_cast<int>(longer * plan_.steps / kLegs));
      leg.averaged = clamped(batches, kFewestAveraged, std::max(leg.steps / 2, kFewestAveraged));
      leg.batches = batches;
      leg.worth = static_cast<float>(worth);
      leg.step_size = walker.caution * static_cast<float>(kStepSize / std::pow(std::max(worth, 1.0), kStepPower));
      leg.friction = kFriction;
    }
    if (number > 0) scale_information(rows / worth_at(number - 1));
  }

  void scale_information(double factor) {
    for (Walker& walker : walkers_) {
      for (float& information : walker.job.state.information) information *= static_cast<float>(factor);
    }
  }

  /// On the folded rows, the variance of the chains' mean outputs, less what comes from their having few draws.
  [[nodiscard]] Matrix variance_between(const Draws& draws, int chains) const {
    const Matrix places = first_rows(*design_.places, folded_);
    const int each = static_cast<int>(draws.networks.size()) / chains;
    std::vector<DrawAverage> own(chains, DrawAverage(data_.likelihood));
    parallel_for(chains, run_.threads(), [&](int chain, int) {
      for (int turn = 0; turn < each; ++turn)
        own[chain].add(
            WideNetwork(draws, all_.outputs(), draws.networks[turn * chains + chain]).outputs(transposed(places)));
    });
    DrawAverage means(data_.likelihood);
    for (const DrawAverage& chain : own) means.add(chain.outputs());
    Matrix between = means.variance();
    for (const DrawAverage& chain : own) {
      const Matrix variance = chain.variance();
      for (int i = 0; const double within : variance.values) between.values[i++] -= within / each / chains;
    }
    return between;
  }

  [[nodiscard]] Matrix outputs_of(const Walker& walker, int fold) const {
    return WideNetwork(design_.draws, all_.outputs(), walker.draws.back()).outputs(transposed(folds_[fold].places));
  }

  /// Chains keep their `latest` draws. One that diverges goes back, and takes shorter steps. False if the run stopped.
  bool take_leg(int latest) {
    std::vector<SampleJob> jobs;
    jobs.reserve(walkers_.size());
    for (const Walker& walker : walkers_) jobs.emplace_back(walker.job).data = data_;
    std::vector<SampleResult> results = run_.sample(jobs);
    if (std::ranges::count(results, ChainStatus::stopped, &SampleResult::status) > 0) return false;
    parallel_for(static_cast<int>(walkers_.size()), run_.threads(), [&](int chain, int) {
      Walker& walker = walkers_[chain];
      if (results[chain].status == ChainStatus::diverged) {
        walker.caution /= 2;
        return;
      }
      walker.job.state = std::move(results[chain].state);
      walker.job.leg.first_step += walker.job.leg.steps;
      walker.draws.push_back(std::move(results[chain].draw));
      walker.unseen.push_back(outputs_of(walker, walker.job.leg.fold));
      if (walker.draws.size() <= latest) return;
      walker.draws.pop_front();
      walker.unseen.pop_front();
    });
    return true;
  }

  [[nodiscard]] bool all_have_drawn() const {
    return std::ranges::none_of(walkers_, [](const Walker& walker) { return walker.draws.empty(); });
  }

  void put(const Matrix& from, int fold, Matrix& to) const {
    for (int k = 0; k < from.cols; ++k) {
      for (int place = 0; const int row : folds_[fold].rows) {
        if (row < to.rows) to(row, k) = from(place++, k);
      }
    }
  }

  /// For each folded row, the average of the `latest` draws of the chains that did not see it.
  [[nodiscard]] MemberRows unseen_outputs(int latest) const {
    MemberRows rows{Matrix(folded_, all_.outputs()), targets_ ? Matrix(folded_, all_.outputs()) : Matrix()};
    for (int fold = 0; fold < folds_.size(); ++fold) {
      DrawAverage average(data_.likelihood);
      for (const Walker& walker : walkers_) {
        for (int back = 1; walker.job.leg.fold == fold && back <= std::min<int>(latest, walker.unseen.size()); ++back)
          average.add(walker.unseen.end()[-back]);
      }
      put(average.outputs(), fold, rows.outputs);
      put(average.variance(), fold, rows.variance);
    }
    return rows;
  }

  void follow(bool lead) {
    const int folds = static_cast<int>(folds_.size());
    Matrix seen(targets_->followed_rows(folded_), all_.outputs());
    parallel_for(folds, run_.threads(),
                 [&](int fold, int) { put(outputs_of(walkers_[(fold + 1) % folds], fold), fold, seen); });
    scale_information(targets_->follow(seen, unseen_outputs(1).outputs, lead));
    targets_->fill(data_);
  }

  Run& run_;
  const TrainingSet& all_;
  const Sampling& plan_;
  WideDesign design_;
  int folded_;
  DataView data_;
  std::optional<ChainTargets> targets_;
  std::vector<Fold> folds_;
  std::vector<Walker> walkers_;
};

}  // namespace

std::optional<MemberCandidate> sample_member(const Found& found, const Encoding& encoding,
                                             const MemberCandidate& network, const NoiseKind& noise,
                                             const Sampling& plan) {
  Run& run = found.search.run;
  run.begin(plan.stage);
  if (run.stopped()) return std::nullopt;
  WideDesign design = design_wide_network(found.all, encoding, [&] { return run.stopped(); });
  if (design.draws.inputs.empty()) return std::nullopt;
  Sampler sampler(found, std::move(design), network, plan);
  if (!sampler.run()) return std::nullopt;
  return sampler.member(found.search, network, noise);
}

}  // namespace evinet
