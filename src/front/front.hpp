#pragma once
#include "front/finish.hpp"

// The front: the best small network at each size. A committee teaches them, and they are pruned rung by rung.
namespace evinet {

struct FrontPlan {
  Stage teaching, measuring;
  int top = 0;    ///< The most weights of a network that is taught, unless a limit needs more.
  int paths = 0;  ///< As in Ladder.
  int steps = 0;
  std::vector<Activation> activations;
  bool may_climb = false;  ///< Whether networks larger than the search's best may be taught.
};

struct Front {
  std::vector<SizedNetwork> networks;  ///< Each larger than the one before, and better.
  int best = 0;                        ///< The smallest that is about as good as any.
};

struct Teaching {
  const ScoredCommittee& best;        ///< That of the findings, finished.
  const ScoredCommittee& committee;   ///< Or else the same.
  std::span<const double> relevance;  ///< To that.
  std::optional<int> max_weights;
};

/// It has `best` unless that is too large, or one no larger is better. If the run stops, it may have nothing else.
[[nodiscard]] Front build_front(const Findings& findings, const Teaching& teaching, const FrontPlan& plan);

}  // namespace evinet
