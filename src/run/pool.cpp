#include "run/pool.hpp"

#include <algorithm>
#include <array>

#include "network/topology.hpp"

namespace evinet {

int rung_of(int weights) {
  constexpr std::array kSteps = {10, 12, 15, 20, 25, 30, 40, 50, 60, 80, 100};
  int power = 1;
  while (10 * weights > kSteps.back() * power) power *= 10;
  return *std::ranges::lower_bound(kSteps, 10 * weights, {}, [&](int step) { return step * power; }) * power / 10;
}

int rung_below(int weights) {
  int rung = weights - 1;
  while (rung > 0 && rung_of(rung) != rung) --rung;
  return rung;
}

bool Pool::leads(double fitness, int weights) const {
  const auto champion = champions_.find(rung_of(weights));
  return fitness > (champion == champions_.end() ? kUnfit : champion->second->fitness);
}

void Pool::add(const SharedCandidate& candidate) {
  if (!candidate) return;
  if (const int weights = live_weight_count(candidate->network()); leads(candidate->fitness, weights))
    champions_[rung_of(weights)] = candidate;
  if (!ranks(candidate->fitness)) return;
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
