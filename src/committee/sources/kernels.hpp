#pragma once
#include <optional>

#include "committee/sources/kernel_modes.hpp"
#include "run/fitted.hpp"
#include "run/pool.hpp"

namespace evinet {

struct KernelPlan {
  int most_rows = 0;  ///< A longer table of one or two outputs gets no kernels.
  int most_members = 0;
  bool exact = false;  ///< Whether the user says that there is no noise. Then kernels alone predict.
  bool alone = false;  ///< Whether they do so in any case.
};

/// Infinitely wide networks as a source of members. They are fitted before anything else, since what they show of a
/// table decides how much the finite networks are asked to do.
class Kernels {
 public:
  explicit Kernels(std::optional<KernelPlan> plan = {}) : plan_(plan) {}

  /// Memory goes with the outputs and the square of the rows. Throws InputError if they are exact and must say no.
  [[nodiscard]] bool takes(int rows, int outputs) const;
  /// Finds the modes of a set that it takes, unless it has finished that for the same rows.
  void fit(Run& run, const TrainingSet& set, const Encoding& encoding);
  /// As fit, for the same targets with fewer features. If that loses decisively, it keeps its modes and says false.
  [[nodiscard]] bool do_with_fewer(Run& run, const TrainingSet& set, const Encoding& encoding);
  /// As fit, for the same target in another form, but only if that shows no noise and clearly wins.
  [[nodiscard]] bool do_better_on(Run& run, const TrainingSet& set, const Encoding& encoding);
  /// As fit, with the set's groups and without. Says false if they clearly do better without, and nothing if they fail.
  [[nodiscard]] std::optional<bool> need_groups(Run& run, const TrainingSet& set, const Encoding& encoding);

  [[nodiscard]] bool cut_short() const { return cut_short_; }
  [[nodiscard]] bool exact() const { return plan_ && plan_->exact; }
  /// Whether noise is a negligible part of their error, for every target.
  [[nodiscard]] bool finds_no_noise() const;
  /// Whether they predict every target closely, and noise is a negligible part of its variance.
  [[nodiscard]] bool predict_closely() const;
  /// Whether their evidence is about that of a network, or more.
  [[nodiscard]] bool rival(const Candidate& network) const;
  /// Whether they rival a network, and leave so much less noise than a network that its residuals are mostly its own
  /// misfit.
  [[nodiscard]] bool shows_misfit(const Candidate& network) const;
  /// Whether their evidence is so far above a network's that no other is likely to catch up.
  [[nodiscard]] bool outdo(const Candidate& network) const;
  /// For their share against the networks', by the two evidences; even if those cannot be compared. May be 0 or
  /// infinite.
  [[nodiscard]] double odds_against(const Candidate& network) const;

  /// As kernel_members, on all the rows.
  [[nodiscard]] std::vector<MemberCandidate> members(const Search& search, const MemberCandidate* guide) const;

 private:
  [[nodiscard]] bool all_plain_and(const std::function<bool(const OutputModes&)>& holds) const;
  [[nodiscard]] bool sees_all_rows() const;
  [[nodiscard]] bool alone() const { return exact() || (plan_ && plan_->alone); }
  /// Whether their evidence is that of the same values, counted in the same way, as a network's.
  [[nodiscard]] bool comparable() const;
  [[nodiscard]] double lead_over(const Candidate& network) const;

  std::optional<KernelPlan> plan_;
  TrainingSet set_;
  KernelModes modes_;
  bool cut_short_ = false;  ///< Whether time ran out while they climbed.
};

}  // namespace evinet
