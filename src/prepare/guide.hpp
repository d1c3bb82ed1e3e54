#pragma once
#include "prepare/training_rows.hpp"
#include "run/search.hpp"

namespace evinet {

/// Moves what guides the training (the sites, and the groups' share of the noise) to what `best` finds. It was trained
/// on the search's set, which is the first of `rows`. Returns whether they moved so far that networks trained before
/// are misled; if not, and if `unless_near`, they are left as they were.
[[nodiscard]] bool follow(const Search& search, const SharedCandidate& best, TrainingRows& rows, bool unless_near);

// Tuned on hard inputs.
/// The most times that pilots, or a search, are run on one encoding.
constexpr int kMostGuidedPasses = 3;

}  // namespace evinet
