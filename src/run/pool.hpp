#pragma once
#include <algorithm>
#include <vector>

#include "network/history.hpp"
#include "run/search.hpp"

namespace evinet {

/// The fittest networks that any search has trained on one set of rows. Ties go to the one added first.
class Pool {
 public:
  Pool() = default;
  explicit Pool(const std::vector<SharedCandidate>& candidates) {
    for (const SharedCandidate& candidate : candidates) add(candidate);
  }

  /// Ignores one that is null or unfit.
  void add(const SharedCandidate& candidate);
  void add(Candidate candidate) { add(std::make_shared<const Candidate>(std::move(candidate))); }
  /// Whether a candidate of this fitness would be kept.
  [[nodiscard]] bool admits(double fitness) const {
    return fitness > (ranked_.size() < kCapacity ? kUnfit : ranked_.back()->fitness);
  }

  /// Fittest first.
  [[nodiscard]] const std::vector<SharedCandidate>& ranked() const { return ranked_; }
  [[nodiscard]] std::vector<SharedCandidate> leaders(int count) const {
    return {ranked_.begin(), ranked_.begin() + std::min<std::ptrdiff_t>(count, std::ssize(ranked_))};
  }
  [[nodiscard]] bool empty() const { return ranked_.empty(); }
  [[nodiscard]] double top_fitness() const { return empty() ? kUnfit : ranked_.front()->fitness; }
  /// The smallest network within `slack` of the fittest. The pool must not be empty.
  [[nodiscard]] SharedCandidate best(double slack) const;

 private:
  // Not tuned: a bound on time or memory.
  static constexpr int kCapacity = 256;
  std::vector<SharedCandidate> ranked_;
};

/// What a search leaves.
struct Found {
  Search search;  ///< With the sample of rows that the pool was trained on.
  TrainingSet all;
  Pool pool;
};

[[nodiscard]] NetworkRecord record_of(const Candidate& candidate);

}  // namespace evinet
