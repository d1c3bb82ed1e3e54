#include "committee/weighting.hpp"

#include <algorithm>
#include <cmath>

namespace evinet {
namespace {

// Tuned on regression.
constexpr int kFewestRowsToCalibrate = 40;
/// The disagreement of many members repeats part of each one's own uncertainty and misfit, so those count for less.
/// A lone network that a search picked is less certain than its own posterior says, which ignores all the others.
constexpr int kManyMembers = 6;
constexpr double kSharedNoiseFactor = 0.88;
constexpr double kSharedModelFactor = 0.5;
constexpr double kLoneModelFactor = 2.5;
/// A posterior variance costs W^2 a row and a forward pass only W. In a large committee, one member in this many keeps
/// its posterior and stands for the others; the likelihood and the coverage of new rows barely notice.
constexpr int kMembersPerPosterior = 3;
constexpr int kFewestPosteriors = 4;
/// The nats of leave-one-out likelihood, over all rows, that further members may cost. That estimate flatters networks
/// that follow the noise, so within its error the larger committee is the safer one.
constexpr double kAffordableLoss = 60;

/// The candidates' left-out predictions against the targets.
class HeldOut {
 public:
  HeldOut(const TrainingSet& set, int rows) : set_(set), numbers_(*set.numbers), rows_(rows) {
    for (int k = 0; k < set.outputs(); ++k) {
      for (int row = 0; row < rows; ++row) total_ += counts_.emplace_back(set.count(row, k));
    }
  }

  [[nodiscard]] int values() const { return rows_ * set_.outputs(); }

  /// A candidate's density at each target, in units that keep it from overflowing.
  [[nodiscard]] std::vector<double> densities(const MemberCandidate& candidate, const Committee& committee) const {
    std::vector<double> result;
    result.reserve(values());
    for (int k = 0; k < set_.outputs(); ++k) {
      Distribution distribution = distribution_of(candidate, committee, k);
      for (int row = 0; row < rows_; ++row) {
        const double log_density =
            distribution.of(component(candidate, committee, row, k)).log_density(numbers_.observed.at(row, k));
        result.push_back(std::exp(std::fmax(log_density + log_unit(row, k), kLeastLogLikelihood)));
      }
    }
    return result;
  }

  /// The mean log of a mixture's densities, given their sum over `members`.
  [[nodiscard]] double mean_log(const std::vector<double>& sums, int members) const {
    double total = 0;
    for (int i = 0; i < values(); ++i) total += counts_[i] * std::log(sums[i]);
    return total / total_ - std::log(members);
  }

  [[nodiscard]] double log_likelihood(std::span<const MemberCandidate* const> chosen,
                                      const Committee& committee) const {
    std::vector<double> sums(values(), 0.0);
    for (const MemberCandidate* candidate : chosen) {
      const std::vector<double> own = densities(*candidate, committee);
      for (int i = 0; i < values(); ++i) sums[i] += own[i];
    }
    return mean_log(sums, static_cast<int>(chosen.size()));
  }

  [[nodiscard]] LeaveOneOut estimate(std::span<const MemberCandidate* const> chosen, const Committee& committee) const {
    LeaveOneOut result{.log_likelihood = log_likelihood(chosen, committee)};
    std::vector<Component> mixture(chosen.size());
    for (int k = 0; k < set_.outputs(); ++k) {
      Distribution distribution = distribution_of(*chosen.front(), committee, k);
      double squares = 0;
      double exact = 0;
      for (int row = 0; row < rows_; ++row) {
        const double count = set_.count(row, k);
        const Observation observed = numbers_.observed.at(row, k);
        if (count == 0 || observed.side != Side::exact) continue;
        result.log_likelihood -= count * log_unit(row, k) / total_;
        for (int index = 0; index < chosen.size(); ++index) {
          mixture[index] = component(*chosen[index], committee, row, k);
          mixture[index].share /= static_cast<double>(chosen.size());
        }
        squares += count * square(distribution.of(mixture).moments().mean - observed.value);
        exact += count;
      }
      result.rmse.push_back(std::sqrt(squares / exact));
    }
    result.log_likelihood *= set_.outputs();
    return result;
  }

 private:
  [[nodiscard]] double log_unit(int row, int k) const {
    const Law law = numbers_.laws[k];
    const Observation observed = numbers_.observed.at(row, k);
    if (observed.side != Side::exact) return 0;
    if (law == Law::student) return std::log(numbers_.scales[k].scale);
    return (law == Law::gamma || law == Law::log_normal) && observed.value > 0 ? std::log(observed.value) : 0;
  }

  [[nodiscard]] Distribution distribution_of(const MemberCandidate& candidate, const Committee& committee,
                                             int k) const {
    return {numbers_.laws[k], tails_of(committee, candidate.member, numbers_.laws[k], k)};
  }

  [[nodiscard]] Component component(const MemberCandidate& candidate, const Committee& committee, int row,
                                    int k) const {
    return member_component(committee, candidate.member, numbers_.laws[k], candidate.left_out, row, k,
                            numbers_.observed.at(row, k));
  }

  const TrainingSet& set_;
  const NumericTargets& numbers_;
  int rows_;
  std::vector<double> counts_;  ///< In the order of the densities.
  double total_ = 0;
};

std::vector<const MemberCandidate*> pick_greedily(const HeldOut& held_out, std::span<const MemberCandidate> candidates,
                                                  const Committee& committee, int most_members) {
  std::vector<std::pair<const MemberCandidate*, std::vector<double>>> left;
  for (const MemberCandidate& candidate : candidates)
    left.emplace_back(&candidate, held_out.densities(candidate, committee));
  std::vector<const MemberCandidate*> chosen;
  std::vector<double> sums(held_out.values(), 0.0);
  const auto sums_with = [&](std::vector<double> densities) {
    for (int i = 0; i < sums.size(); ++i) densities[i] += sums[i];
    return densities;
  };
  for (double peak = kUnfit; chosen.size() < most_members && !left.empty();) {
    std::vector<double> scores;
    scores.reserve(left.size());
    for (const auto& [candidate, densities] : left) {
      scores.push_back(held_out.mean_log(sums_with(densities), static_cast<int>(chosen.size()) + 1));
    }
    const auto best = std::max_element(scores.begin(), scores.end()) - scores.begin();
    if (scores[best] < peak - kAffordableLoss / held_out.values()) break;
    peak = std::max(peak, scores[best]);
    sums = sums_with(left[best].second);
    chosen.push_back(left[best].first);
    left.erase(left.begin() + best);
  }
  return chosen;
}

/// Widens the noise while that raises the leave-one-out likelihood. It is never narrowed: the estimate is optimistic.
void calibrate(const HeldOut& held_out, std::span<const MemberCandidate* const> chosen, Committee& committee) {
  constexpr double kStep = 1.15;
  for (double best = held_out.log_likelihood(chosen, committee);;) {
    Committee wider = committee;
    wider.noise_factor *= kStep;
    const double value = held_out.log_likelihood(chosen, wider);
    if (!(value > best)) return;
    best = value;
    committee = wider;
  }
}

/// Members keep their order, so the first few of them still have their share of the posteriors.
void thin_posteriors(Committee& committee) {
  const int members = static_cast<int>(committee.members.size());
  if (members < kFewestPosteriors * kMembersPerPosterior) return;
  int kept = 0;
  for (int index = 0; index < members; ++index) {
    if (index % kMembersPerPosterior == 0) {
      ++kept;
    } else {
      committee.members[index].posterior = std::vector<double>();
    }
  }
  committee.model_factor *= 1.0 * members / kept;
}

/// A network that nearly interpolates has next to no residuals, and linearising finds no error in leaving one out.
bool spares_half_the_values(const Member& member, const TrainingSet& set) {
  return member.effective_weights <= set.values() / 2;
}

/// Noise measured from few residuals is itself uncertain, which gives the predictions Student's tails.
int tails_for(const TrainingSet& set, const MemberCandidate& first, int of_noise) {
  const double spare = set.values() / set.outputs() - std::max(first.member.effective_weights / set.outputs(), 1.0);
  const int of_sample = spare > kMaxDegreesOfFreedom ? 0 : std::max(3, static_cast<int>(std::lround(spare)));
  return of_noise == 0 || of_sample == 0 ? std::max(of_noise, of_sample) : std::min(of_noise, of_sample);
}

}  // namespace

ScoredCommittee equal_mixture(const TrainingSet& set, std::span<const MemberCandidate> candidates,
                              const MixtureRules& rules) {
  const HeldOut held_out(set, candidates.front().left_out.outputs.rows);
  Committee committee{.degrees_of_freedom = tails_for(set, candidates.front(), rules.degrees_of_freedom)};
  const std::vector<const MemberCandidate*> chosen = pick_greedily(held_out, candidates, committee, rules.most_members);
  if (rules.calibrate && set.rows() >= kFewestRowsToCalibrate) {
    if (chosen.size() >= kManyMembers) {
      committee.noise_factor = kSharedNoiseFactor;
      committee.model_factor = kSharedModelFactor;
    } else if (chosen.front()->member.network.topology.has_hidden_layer()) {
      committee.model_factor = kLoneModelFactor;
    }
    calibrate(held_out, chosen, committee);
  }
  for (const MemberCandidate* candidate : chosen) committee.members.push_back(candidate->member);
  std::optional<LeaveOneOut> estimate;
  if (std::ranges::all_of(committee.members, [&](const Member& member) { return spares_half_the_values(member, set); }))
    estimate = held_out.estimate(chosen, committee);
  thin_posteriors(committee);
  return {std::move(committee), std::move(estimate)};
}

}  // namespace evinet
