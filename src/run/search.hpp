#pragma once
#include <cstdint>

#include "run/fitness.hpp"
#include "run/run.hpp"

namespace evinet {

/// How each network is trained.
struct Training {
  Schedule schedule;
  int epochs = 0;
  /// Starting precisions. For classes alpha is used only under `single_prior`.
  double alpha = 0;
  double beta = 0;
  /// One precision for all the weights of a classifier, as for regression, in place of the fixed groups.
  bool single_prior = false;
};

/// What every search needs. It is cheap to copy and vary.
struct Search {
  Run& run;
  TrainingSet set;
  Training training;
  Scoring scoring;
  std::uint64_t seed = 0;
  int max_weights = 0;

  [[nodiscard]] Search on(TrainingSet other) const {
    Search search = *this;
    search.set = std::move(other);
    return search;
  }
};

/// What a random stream is for, so that no two uses share a key.
enum class Stream : std::uint8_t {
  restart,
  breeding,
  inheritance,
  proposal,
  row_order,
  sampling,
  committee,
  lengths,
  lesson
};

}  // namespace evinet
