#include "family/local_term.hpp"

#include "base/parallel.hpp"

namespace evinet {

LocalPull near_pull(const LocalTerm& term, const Neighbours& found) {
  const double edge = closeness(found.squares.back());
  LocalPull pull;
  for (int k = 0; k < kNeighbours; ++k) pull.add(closeness(found.squares[k]) - edge, term.residuals[found.rows[k]]);
  return pull;
}

LocalPull same_pull(const LocalTerm& term, const Neighbours& found) {
  const double edge = sameness(found.squares.back());
  LocalPull pull;
  for (int k = 0; k < kNeighbours; ++k) {
    pull.add(term.counts[found.rows[k]] * (sameness(found.squares[k]) - edge), term.residuals[found.rows[k]]);
  }
  return pull;
}

std::vector<LocalEffect> local_effects(const LocalTerm& term, const NeighbourTree& tree, const Matrix& inputs,
                                       int threads) {
  std::vector<LocalEffect> effects(inputs.rows);
  parallel_for_small(inputs.rows, threads, [&](int row) {
    const Neighbours found = tree.find(inputs, row);
    effects[row] = blended(blended({}, near_pull(term, found), term.near), same_pull(term, found), term.same);
  });
  return effects;
}

}  // namespace evinet
