#pragma once
#include <cstdint>
#include <vector>

#include "rules/chain.hpp"

// What the chains of the seam's `sample` work on, and what they leave. rules/chain.hpp has the method.
namespace evinet {

/// What the chains over one posterior share.
struct SampleProblem {
  WideShape shape;
  int inputs = 0;
  int numbers = 0;
  std::vector<WideBlock> blocks;  ///< They cover all the rows of the weights. An input's has at least two.
  std::vector<float> line;
  std::vector<std::uint8_t> folds;  ///< Of the first rows. Every chain sees the others.

  [[nodiscard]] WidePrior prior() const {
    return {shape, inputs, numbers, static_cast<int>(blocks.size()), blocks.data(), line.data()};
  }
};

/// Each has an entry for each variable.
struct ChainState {
  std::vector<float> position;
  std::vector<float> information;
  bool operator==(const ChainState&) const = default;
};

enum class ChainStatus : std::uint8_t { finished, diverged, stopped };

/// Unless it finished, ignore the rest.
struct SampleResult {
  ChainStatus status = ChainStatus::stopped;
  ChainState state;
  std::vector<float> draw;  ///< The network's weights.
};

/// The most that a drawn weight may be, in size.
constexpr float kLargestDrawnWeight = 1e6F;

/// Of a leg that took all its steps.
[[nodiscard]] inline ChainStatus status_at_end(const SampleResult& result) {
  constexpr float kLargestVariable = 100;
  bool sane = true;
  for (const float variable : result.state.position) sane = sane && std::fabs(variable) < kLargestVariable;
  for (const float information : result.state.information) sane = sane && std::isfinite(information);
  for (const float weight : result.draw) sane = sane && std::fabs(weight) <= kLargestDrawnWeight;
  return sane ? ChainStatus::finished : ChainStatus::diverged;
}

}  // namespace evinet
