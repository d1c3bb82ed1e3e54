#pragma once
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/matrix.hpp"
#include "family/local_term.hpp"

namespace evinet {

/// The distinct training rows, for one target. All numbers are finite. The residuals are best those of the committee
/// as it will predict: leave-one-out ones overshoot at a row that recurs.
struct LocalProblem {
  const Matrix& inputs;               ///< Standardised features.
  std::span<const int> columns;       ///< Each feature's source column. The features of a column share a length.
  std::span<const double> residuals;  ///< Each row's target less its predicted mean, in the units of a shift.
  std::span<const int> counts;        ///< How often each row occurred; empty if once each.
  std::span<const int> groups;        ///< Each row's group; empty if there are none.
  std::function<bool()> stopped;      ///< May be empty. Called on the caller's thread.
  int threads = 1;
  double effort = 1;  ///< Scales the number of rows on which the lengths are fitted.
};

struct LocalFit {
  LocalTerm term;
  /// The effect on each row, were it new: without the row itself, its copies and its group, and so without `same`.
  std::vector<LocalEffect> left_out;
};

/// The most rows that a term stores.
[[nodiscard]] int most_local_rows(int features);

/// Fits the local term by leave-one-out, in which a row never sees its own group. Returns nothing if the term gains
/// too little, or no more than chance would, or if it is stopped. The result does not depend on the threads.
///
/// The term stores a random sample of the rows where all of them would make it too large or too slow. So the cost is
/// a bounded search for the lengths and, only if that succeeds or many rows recur, a bounded search for each row.
[[nodiscard]] std::optional<LocalFit> fit_local_term(const LocalProblem& problem);

}  // namespace evinet
