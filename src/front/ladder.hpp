#pragma once
#include <vector>

#include "front/lesson.hpp"
#include "front/pupil.hpp"

namespace evinet {

struct Ladder {
  int top = 0;    ///< The largest size that is wanted.
  int paths = 0;  ///< The networks that go on from each rung to the next, besides a linear one.
  int steps = 0;  ///< Of training on each rung.
};

/// Of a lesson, for a network of so many weights.
[[nodiscard]] int rows_to_teach(int weights, int outputs);

/// Prunes and teaches networks from rung to rung, down to a constant. Each of `starts`, of which there must be one,
/// joins on its own rung. Returns the best on each rung from `top` down. Ends early if the run stops.
[[nodiscard]] std::vector<Pupil> descend(const Search& search, const Lesson& lesson, std::vector<Pupil> starts,
                                         const Ladder& ladder);

}  // namespace evinet
