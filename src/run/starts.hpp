#pragma once
#include <array>

#include "network/topology.hpp"
#include "run/search.hpp"

// Priors, and the jobs that start or continue a training.
namespace evinet {

// Tuned on classes.
/// Restarts scale the first layer's weights by these in turn. For classes the scale is also the prior's width.
constexpr std::array<double, 4> kInputScales = {1, 2, 0.5, 4};

/// Precisions of a classifier's weights. They are fixed, because re-estimating them runs away on separable data.
constexpr double kClassOutputAlpha = 0.25;
constexpr double kClassOutputBiasAlpha = 0.1;
constexpr double kClassHiddenAlpha = 1;

/// The precision at which weights from standardised inputs give a sum whose standard deviation is `input_scale`.
[[nodiscard]] inline double input_alpha(int inputs, double input_scale) {
  return larger(inputs, 1) / square(input_scale);
}

/// A network without weights. In regression all share one re-estimated precision.
[[nodiscard]] Network with_prior(const Search& search, const Topology& topology, double input_scale);

/// Gives the weights that leave each input a re-estimated precision of their own.
void split_prior_by_input(Network& network);

/// The `restart`-th fresh start of a topology. It depends on nothing else but the seed.
[[nodiscard]] TrainJob fresh_job(const Search& search, const Topology& topology, int restart);

/// Goes on from trained weights and precisions, which need little warm-up.
[[nodiscard]] TrainJob warm_job(const Search& search, Network network);

/// The model that ignores its inputs: a linear one with all but its biases pruned.
[[nodiscard]] TrainJob constant_job(const Search& search);

}  // namespace evinet
