#pragma once
#include <span>

#include "front/pupil.hpp"
#include "run/pool.hpp"

// The networks that a descent to `top` weights and below starts from.
namespace evinet {

/// The search's best network, and its champion of each size up to `top`, as far as pruning them is affordable.
[[nodiscard]] std::vector<Pupil> trained_pupils(const Found& found, const Network& best, int top);

/// Untrained networks, larger than `top`, on the features of most `worth`: a linear one, and `deep` ones of two hidden
/// layers. Their first layers take the activations in turn.
[[nodiscard]] std::vector<Pupil> fresh_pupils(const Search& search, std::span<const double> worth, int top, int deep,
                                              std::span<const Activation> activations);

}  // namespace evinet
