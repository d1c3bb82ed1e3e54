#pragma once
#include "run/target_noise.hpp"

// What a network of numbers needs done to its output biases before it predicts.
namespace evinet {

/// Centring puts the output biases near zero, so a re-estimated prior can collapse on them. The mean is uncertain all
/// the same, so they get a vague prior wherever theirs is not slight beside the rows.
void free_output_biases(Network& network, int rows);

/// Under a link, a network that is right on average in eta is not so in the mean. This takes one Newton step
/// on the output biases alone, and returns whether they have settled.
[[nodiscard]] bool level_biases(Unfinished& own, const TrainingSet& set, const NoiseKind& kind);

}  // namespace evinet
