#pragma once
#include "fit/regression_committee.hpp"

namespace evinet {

/// All the nominees, in their order, each with a share that falls gently with its fitness. One alone has its
/// probabilities moderated by its posterior variance; among several, their disagreement does part of that work.
[[nodiscard]] Appointed appoint_classifiers(const TrainingSet& set, std::span<const Nominee> nominees);

/// The error and log likelihood of held-out probabilities, which are rows by classes.
[[nodiscard]] LeaveOneOut score_held_out_classes(const Matrix& probabilities, const Matrix& targets);

/// The class of a row, from encoded targets.
[[nodiscard]] int class_of(const Matrix& targets, int row);

}  // namespace evinet
