#pragma once
#include <span>
#include <vector>

#include "family/prediction_task.hpp"

namespace evinet {

/// Rows to predict, encoded.
struct QueryRows {
  Matrix inputs;
  std::vector<Observation> conditions;  ///< For each row, as in member_component.
  std::vector<int> groups;              ///< Likewise.
};

/// Some of a task's rows. `observed` has all of them.
[[nodiscard]] QueryRows query_of(const PredictionTask& task, const Observations& observed, std::span<const int> rows);

/// What each member says of some rows of numbers.
struct Mixtures {
  int rows = 0;
  int members = 0;
  std::vector<Component> components;
  std::vector<std::vector<Matrix>> tangents;  ///< Each member's MemberRows::tangents.

  [[nodiscard]] std::span<const Component> of(int k, int row) const {
    return std::span(components).subspan(start(k, row), members);
  }
  [[nodiscard]] std::size_t start(int k, int row) const { return (static_cast<std::size_t>(k) * rows + row) * members; }
};

/// Evaluates a committee for numbers, with its local terms. Any number of threads may use one.
class Mixer {
 public:
  /// The encoding and the predictors' committee must outlive it.
  Mixer(const Encoding& encoding, Predictors predictors);

  [[nodiscard]] Mixtures mix(const QueryRows& query, Doubts doubts) const;
  [[nodiscard]] Distribution distribution_of(int k) const;

 private:
  const Encoding& encoding_;
  Predictors predictors_;
  std::vector<NeighbourTree> trees_;  ///< For each local term.
};

}  // namespace evinet
