#pragma once
#include "run/training_set.hpp"

namespace evinet {

/// The network that is to be sampled: its inputs, and its prior.
struct WideDesign {
  Draws draws;                           ///< Without networks.
  SampleProblem problem;                 ///< Without folds.
  std::shared_ptr<const Matrix> places;  ///< Of all the rows.
};

/// On all the features of `encoding`, which set.every_feature gives. Numbers that are collinear also enter by their
/// principal components and, if they outnumber the rows, only so. No inputs if it is `stopped`.
[[nodiscard]] WideDesign design_wide_network(const TrainingSet& set, const Encoding& encoding,
                                             const std::function<bool()>& stopped);

}  // namespace evinet
