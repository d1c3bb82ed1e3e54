#include "run/pool.hpp"

#include <algorithm>

#include "network/topology.hpp"

namespace evinet {

void Pool::add(const SharedCandidate& candidate) {
  if (!candidate || !admits(candidate->fitness)) return;
  const auto place = std::upper_bound(ranked_.begin(), ranked_.end(), candidate->fitness,
                                      [](double fitness, const auto& other) { return fitness > other->fitness; });
  ranked_.insert(place, candidate);
  if (ranked_.size() > kCapacity) ranked_.pop_back();
}

SharedCandidate Pool::best(double slack) const {
  SharedCandidate best = ranked_.front();
  for (const SharedCandidate& candidate : ranked_) {
    if (candidate->fitness < top_fitness() - slack) break;
    if (live_weight_count(candidate->network()) < live_weight_count(best->network())) best = candidate;
  }
  return best;
}

NetworkRecord record_of(const Candidate& candidate) {
  return {describe(candidate.topology()), live_weight_count(candidate.network()), candidate.topology().hidden_units(),
          candidate.log_evidence, candidate.fitness};
}

}  // namespace evinet
