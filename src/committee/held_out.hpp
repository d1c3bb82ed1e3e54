#pragma once
#include <span>
#include <vector>

#include "committee/members.hpp"

namespace evinet {

/// Members that predict numbers together, with their shares, and the factors of their committee.
struct Panel {
  Committee committee;  ///< Without members.
  std::vector<MemberCandidate> chosen;
  /// For each output, or none: what its local term, if any, does to each row that is left out.
  std::vector<std::vector<LocalEffect>> local;
};

/// Candidates' left-out predictions against the targets. A value is one target on one of the first `rows`; lists of
/// them go target by target.
class HeldOut {
 public:
  HeldOut(const TrainingSet& set, int rows);

  [[nodiscard]] int rows() const { return rows_; }
  [[nodiscard]] int values() const { return rows_ * set_.outputs(); }

  /// A candidate's density at each value, in units that keep it from overflowing.
  [[nodiscard]] std::vector<double> densities(const MemberCandidate& candidate, const Committee& committee) const;
  /// Those of the panel's mixture, without its local terms.
  [[nodiscard]] std::vector<double> densities(const Panel& panel) const;
  /// The mean log of such densities.
  [[nodiscard]] double mean_log(const std::vector<double>& densities) const;

  /// For each value, the root of its count over the sd of the noise that these candidates see there. Zero if it is
  /// missing or censored, or its target is constant.
  [[nodiscard]] std::vector<double> error_weights(std::span<const MemberCandidate> candidates) const;
  /// The mean less each value, in its own units, times its weight.
  [[nodiscard]] std::vector<double> errors(const MemberCandidate& candidate, std::span<const double> weights) const;

  /// The shares must sum to 1.
  [[nodiscard]] LeaveOneOut estimate(const Panel& panel) const;

 private:
  [[nodiscard]] Moments moments(const MemberCandidate& candidate, int value) const;
  [[nodiscard]] double log_unit(int row, int k) const;
  [[nodiscard]] Distribution distribution_of(const MemberCandidate& candidate, const Committee& committee, int k) const;
  [[nodiscard]] Component component(const MemberCandidate& candidate, const Committee& committee, int row, int k) const;

  const TrainingSet& set_;
  const NumericTargets& numbers_;
  int rows_;
  std::vector<double> counts_;  ///< Of each value.
  double total_ = 0;
};

}  // namespace evinet
