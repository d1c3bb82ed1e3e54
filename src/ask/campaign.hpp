#pragma once
#include <cmath>
#include <set>

#include "ask/space.hpp"
#include "evinet/suggest.hpp"

namespace evinet {

/// A measured column, and what is wanted of it.
struct Outcome {
  enum class Goal : std::uint8_t { none, least, most, value, explore };

  Goal goal = Goal::none;
  double value = 0;
  double low = -HUGE_VAL;
  double high = HUGE_VAL;

  /// What the goal would have small.
  [[nodiscard]] double loss(double y) const {
    return goal == Goal::value ? std::fabs(y - value) : goal == Goal::most ? -y : y;
  }
};

/// A table of runs and the options of `suggest`, read and checked.
struct Campaign {
  FitOptions fit;                 ///< With a target for each outcome, and the dimensions as its inputs.
  std::vector<Outcome> outcomes;  ///< Those with goals first.
  Space space;
  Points done, under_way;
  bool can_be_fitted = false;
  std::set<std::string> predicted;  ///< The folded names of the columns that follow a suggestion's inputs.

  Points candidates;  ///< Those that the space holds.
  std::vector<int> candidate_rows;
  std::vector<Phrase> warnings;
};

/// Throws InputError for what the user can correct.
[[nodiscard]] Campaign read_campaign(const Table& table, const FitOptions& fit, const SuggestOptions& options);

}  // namespace evinet
