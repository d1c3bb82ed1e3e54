#pragma once
#include <functional>
#include <optional>
#include <string>

#include "search/evolve/evolve.hpp"
#include "search/grow/grow.hpp"
#include "search/sparse/sparse_growth.hpp"

// From the training rows to a pool of networks, and the best of them.
namespace evinet {

struct FixedShape {
  std::string text;  ///< As the user gave it.
  std::vector<Layer> hidden;
  int restarts = 0;
};

/// The parts that are set run in this order.
struct SearchPlan {
  Training training;
  Scoring scoring;
  std::uint64_t seed = 0;
  std::optional<int> rows;  ///< The sample that the search sees, unless a rare class needs more. Unset: all.
  std::optional<int> given_max_weights;
  bool prunes_to_limit = false;  ///< If so, a search has its usual room even if less is given.
  int usual_max_weights = 0;     ///< If the table is not too wide for it.

  Stage first_stage;
  std::optional<FixedShape> fixed;
  /// The constant and the linear model. A search can settle on an overfitted network that is worse than these.
  bool baselines = false;
  std::optional<Growth> growth;
  bool records_growth = false;
  std::optional<SparseGrowth> sparse_growth;
  std::function<double(int rows)> sparsity;  ///< For either growth.
  Stage evolving;
  std::optional<Evolution> evolution;
  /// Takes its place if `is_rivalled` holds for the fittest network so far.
  std::optional<Evolution> lesser_evolution;
  std::function<bool(const Candidate&)> is_rivalled = [](const Candidate&) { return false; };
};

/// The weights that a search needs room for: a linear model's, or those of a few hidden units.
[[nodiscard]] int least_room(int inputs, int outputs);

/// Throws InputError if the networks cannot be as small as they must. The pool is never empty: failing all else, it
/// holds a constant.
[[nodiscard]] Found run_search(Run& run, const TrainingSet& all, const SearchPlan& plan, History& history);

struct Refinement {
  Stage stage;
  int rows = 0;     ///< The sample that the pool's leaders move to, if it is larger than the search's.
  int leaders = 0;  ///< How many move.
  int steps = 0;    ///< That they get there.
  /// What goes on there if it has twice the rows or more, which support a larger network.
  std::optional<Evolution> evolution;
  bool finishes_best = false;  ///< Whether the best network gets a whole budget of steps if it had not converged.
  bool simplifies = false;
};

[[nodiscard]] Found on_more_rows(const Found& found, const Refinement& plan);
[[nodiscard]] SharedCandidate choose_best(const Found& found, const Refinement& plan);

/// Those of the networks that have at most so many live weights, and `best` cut down to that; failing any, a constant.
[[nodiscard]] Found within_limit(const Found& found, const SharedCandidate& best, int max_weights);

}  // namespace evinet
