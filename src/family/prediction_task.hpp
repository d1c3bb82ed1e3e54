#pragma once
#include <algorithm>
#include <span>
#include <vector>

#include "base/parallel.hpp"
#include "evinet/prediction.hpp"
#include "family/evaluate_member.hpp"
#include "table/encoding.hpp"

namespace evinet {

/// A table that some networks are to predict.
struct PredictionTask {
  const Encoding& encoding;
  Likelihood likelihood;
  Predictors predictors;
  const Table& table;
  PredictOptions options;
  int threads;
  std::vector<int> rows;  ///< All of the table's.
  Matrix inputs;
  std::vector<int> groups;  ///< From row_groups.

  /// Calls `predict(rows)` for chunks of the rows, side by side. Each member's posterior is prepared once for a chunk,
  /// and the `values_a_row` that the caller keeps for it should stay in cache.
  template <class Predict>
  void for_each_chunk(int values_a_row, const Predict& predict) const {
    // Tuned on speed.
    constexpr int kMostRows = 2048;
    constexpr int kMostValues = 1 << 18;
    const int chunk = std::clamp(kMostValues / std::max(values_a_row, 1), 1, kMostRows);
    parallel_for((table.rows() + chunk - 1) / chunk, threads, [&](int index, int) {
      const auto rest = std::span(rows).subspan(static_cast<std::size_t>(index) * chunk);
      predict(rest.first(std::min<std::size_t>(chunk, rest.size())));
    });
  }
};

}  // namespace evinet
