#pragma once
#include <algorithm>
#include <map>
#include <vector>

#include "network/history.hpp"
#include "run/search.hpp"

namespace evinet {

/// The sizes at which the best networks are kept: 1 to 6, 8, and then 10, 12, 15, 20, 25, 30, 40, 50, 60 and 80 times
/// each power of ten. This is the least of them that is at least `weights`.
[[nodiscard]] int rung_of(int weights);
/// The largest that is less than `weights`, or 0.
[[nodiscard]] int rung_below(int weights);

/// The fittest networks that any search has trained on one set of rows, overall and on each rung. Ties go to the one
/// added first.
class Pool {
 public:
  Pool() = default;
  explicit Pool(const std::vector<SharedCandidate>& candidates) {
    for (const SharedCandidate& candidate : candidates) add(candidate);
  }

  /// Ignores one that is null or unfit.
  void add(const SharedCandidate& candidate);
  void add(Candidate candidate) { add(std::make_shared<const Candidate>(std::move(candidate))); }

  /// Fittest first.
  [[nodiscard]] const std::vector<SharedCandidate>& ranked() const { return ranked_; }
  [[nodiscard]] std::vector<SharedCandidate> leaders(int count) const {
    return {ranked_.begin(), ranked_.begin() + std::min<std::ptrdiff_t>(count, std::ssize(ranked_))};
  }
  [[nodiscard]] bool empty() const { return ranked_.empty(); }
  [[nodiscard]] double top_fitness() const { return empty() ? kUnfit : ranked_.front()->fitness; }
  /// The smallest network within `slack` of the fittest. The pool must not be empty.
  [[nodiscard]] SharedCandidate best(double slack) const;
  /// By rung.
  [[nodiscard]] const std::map<int, SharedCandidate>& champions() const { return champions_; }

 private:
  [[nodiscard]] bool ranks(double fitness) const {
    return fitness > (ranked_.size() < kCapacity ? kUnfit : ranked_.back()->fitness);
  }
  [[nodiscard]] bool leads(double fitness, int weights) const;

  // Not tuned: a bound on time or memory.
  static constexpr int kCapacity = 256;
  std::vector<SharedCandidate> ranked_;
  std::map<int, SharedCandidate> champions_;
};

/// What a search leaves.
struct Found {
  Search search;  ///< With the sample of rows that the pool was trained on.
  TrainingSet all;
  Pool pool;
  /// The champions of the pool that was left on a smaller sample, if any.
  std::vector<SharedCandidate> earlier;
};

[[nodiscard]] NetworkRecord record_of(const Candidate& candidate);

}  // namespace evinet
