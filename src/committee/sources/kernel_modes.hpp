#pragma once
#include <vector>

#include "committee/sources/kernel_climb.hpp"
#include "run/fitness.hpp"

// The search among infinitely wide networks: which forms of kernel, on which stretched inputs and targets, the exact
// evidence supports.
namespace evinet {

/// One output of a training set, on the rows that have it.
struct KernelRows {
  std::vector<int> places;  ///< In the set.
  std::shared_ptr<const Matrix> inputs;
  std::vector<double> targets;
  std::vector<double> precisions;
  std::shared_ptr<const std::vector<int>> groups;  ///< Never null, and empty if the rows are independent.

  /// `unit` is the weight that stands for a precision of 1.
  KernelRows(const DataView& data, int k, double unit);
  [[nodiscard]] int size() const { return static_cast<int>(places.size()); }
  [[nodiscard]] bool is_constant() const { return std::ranges::count(targets, targets.front()) == size(); }
};

/// A form of kernel and of stretching (family/kernel_member.hpp), at its most probable parameters.
struct KernelMode {
  KernelClimb climb;
  std::vector<double> input_bends;
  double bend = 0;
  bool bends_noise = false;  ///< Whether the noise is added after stretching. No member is made of such a mode.
  double centre = 0;
  double log_jacobian = 0;
  double weight = 0;  ///< Among the modes of one output. They sum to 1.

  /// Gives the climb the first `count` of these rows, stretched, or all. They must outlive it.
  void take(const KernelRows& rows, int count = std::numeric_limits<int>::max());
  /// Of the rows' targets.
  [[nodiscard]] double log_evidence() const { return climb.log_evidence + log_jacobian; }
};

/// What a kernel predicts for each of its rows from the others, or from the other groups.
struct KernelLeftOut {
  std::vector<double> outputs, variance;
  double scale = 0;  ///< As in KernelOutput.
  double noise = 0;  ///< The variance at a precision of 1.
};

/// `result` is that of `job`, which is the mode's own at some parameters. With groups it must have the factor.
[[nodiscard]] KernelLeftOut leave_out(const KernelMode& mode, const KernelJob& job, const KernelResult& result);

struct OutputModes {
  KernelRows rows;
  std::vector<KernelMode> modes;  ///< The weightiest first.
  double error = 0;               ///< The mean square by which they miss a row that is left out, at a precision of 1.
  double noise = 0;               ///< The part of that which is noise.
  /// Whether noise that grows with the target explains the rows better than any of the modes, which would take it for
  /// a rough function.
  bool noise_grows = false;

  [[nodiscard]] bool sees_all_rows() const { return modes.front().climb.job.data.rows == rows.size(); }
};

/// For each output. Empty if the run stopped, or if there is nothing to fit.
using KernelModes = std::vector<OutputModes>;

/// On a sample of a long table. `exact` allows no noise.
[[nodiscard]] KernelModes find_modes(Run& run, const TrainingSet& set, const Encoding& encoding, bool exact);

/// With the targets of `data`, and its weights times `beta` as their precisions. They must climb on_all_rows again.
[[nodiscard]] KernelModes moved_to(KernelModes modes, const DataView& data, double beta);

/// Climbs on with no more than `most` modes of each output.
[[nodiscard]] KernelModes on_all_rows(Run& run, KernelModes outputs, int most);

/// Of the best modes, in the targets' own units, as Candidate::log_evidence is.
[[nodiscard]] double log_evidence(const KernelModes& modes, const TrainingSet& set);

}  // namespace evinet
