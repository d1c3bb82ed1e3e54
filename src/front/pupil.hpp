#pragma once
#include <vector>

#include "run/training_set.hpp"

namespace evinet {

/// A network that is being taught. It has no input that it does not use, which would cost time.
struct Pupil {
  Network network;
  std::vector<int> features;  ///< The lesson's, for each of its inputs. They rise.
  double damping = 0;         ///< Where its last lesson ended.
  double error = 0;           ///< E_D on the exam, in the units of standardised targets.
  bool untrained = false;

  /// From a network that reads the first few features.
  [[nodiscard]] static Pupil of(const Network& network);

  void drop_unused_inputs();
  [[nodiscard]] int weights() const { return live_weight_count(network); }
  /// Its features on the rows of `set`.
  [[nodiscard]] DataView view_of(const TrainingSet& set) const;
};

}  // namespace evinet
