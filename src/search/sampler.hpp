#pragma once
#include <array>
#include <vector>

#include "search/search.hpp"

namespace evinet {

/// Those of the sampled network's two hidden layers.
constexpr std::array<Activation, 2> kSampledActivations = {Activation::tanh, Activation::cos};

struct Sampling {
  int samples = 0;
  int trajectories = 0;  ///< In each chain, the warm-up included.
};

/// Draws classifiers from the posterior of one wide network, by Hamiltonian Monte Carlo. The Laplace approximation
/// is poor for classes, whose posterior is far from Gaussian when they are nearly separable.
///
/// The network has a tanh layer, a cosine layer and a linear shortcut side by side. The scale of each one's weights
/// and of each input is sampled too, so the data choose between ridges, bumps and a plane, and among the inputs.
/// Returns fewer samples, or none, if the run stops, the chains are too short or the network would be too large.
[[nodiscard]] std::vector<Network> sample_classifiers(const Search& search, const Sampling& sampling);

}  // namespace evinet
