#pragma once
#include <cstdint>

#include "rules/likelihood.hpp"
#include "rules/random.hpp"
#include "rules/wide_network.hpp"

// A step of underdamped Langevin dynamics over a wide network's posterior, in float.
//
// Batches of rows take turns in a fixed order, so most of their gradients' noise cancels within the momentum's memory.
// A variable's mass is its prior precision plus its Fisher information, which that noise reveals. There is no
// Metropolis test.
//
// A Team is one thread or a GPU's block. Its calls return when all have done their part:
//
//   each(count, body)   body(index), for each index, in any order.
//   rows(count, body)   body(index, lanes). lanes(visit) calls visit(lane) for some of a row's kWideUnits entries, and
//                       all calls together cover them.
namespace evinet {

/// One stretch of a chain. It starts with a fresh momentum, and its draw is the mean of its last few weights.
struct Leg {
  std::uint64_t key = 0;
  int first_step = 0;  ///< The chain's steps before it.
  int steps = 0;
  int averaged = 1;
  int batches = 1;
  float worth = 1;  ///< The data count as this many batches: as many as there are, or fewer to temper the posterior.
  int fold = 0;     ///< Whose rows it does not see.
  float step_size = 0;
  float friction = 0;
};

// Tuned on tables.
/// In steps. Masses that follow the chain more closely draw it towards confident networks.
constexpr int kMassMemory = 1000;
/// The scales' steps over the weights'.
constexpr float kScaleHaste = 2;

/// A chain's data and memory. T is the type in which the data are stored, column after column.
template <class T>
struct Chain {
  WidePrior prior;
  Leg leg;
  Likelihood likelihood = Likelihood::gaussian;
  int rows = 0;
  std::int64_t pitch = 0;
  const T* places = nullptr;
  const T* targets = nullptr;
  const T* noise_weights = nullptr;  ///< Null: all 1.
  const std::uint8_t* folds = nullptr;
  int folded_rows = 0;

  // For each variable.
  float* position = nullptr;
  float* information = nullptr;
  float* momentum = nullptr;
  float* gradient = nullptr;  ///< Of the data error.
  // For each weight.
  float* draw = nullptr;
  float* weights = nullptr;
  float* by_weight = nullptr;
  float* pulls = nullptr;  ///< Two rows for each block: each lane's part of the gradient by the log of either scale.

  [[nodiscard]] EVINET_HOST_DEVICE bool sees(int row) const { return row >= folded_rows || folds[row] != leg.fold; }
  [[nodiscard]] EVINET_HOST_DEVICE int batch_start(int batch) const {
    return static_cast<int>(std::int64_t{rows} * batch / leg.batches);
  }

  /// About how many floating-point operations a step takes.
  [[nodiscard]] double step_operations() const {
    const int dense_rows = prior.shape.rows() - prior.shape.slots;
    return kWideUnits * (8.0 * prior.inputs + 6 * dense_rows) * rows / leg.batches + 30.0 * prior.variables();
  }

  /// Takes the arrays that no result holds, each by `take(count)`.
  template <class Take>
  void lay_out(const Take& take) {
    momentum = take(prior.variables());
    gradient = take(prior.variables());
    weights = take(prior.shape.weights());
    by_weight = take(prior.shape.weights());
    pulls = take(2 * prior.block_count * kWideUnits);
  }

  /// Of a row's error in output k, as if every batch were like its own.
  [[nodiscard]] EVINET_HOST_DEVICE float weight_of(int row, int k) const {
    return leg.worth * (noise_weights != nullptr ? static_cast<float>(noise_weights[k * pitch + row]) : 1);
  }

  /// Replaces a row's outputs by the derivatives by them of the data error.
  EVINET_HOST_DEVICE void to_slopes(int row, float* outputs) const {
    const auto own = row_likelihood<float>(likelihood, prior.shape.outputs, outputs,
                                           Strided<const T>{targets + row, pitch}, EvenWeights());
    for (int k = 0; k < own.count; ++k) outputs[k] = weight_of(row, k) * own.slope(k);
  }

 private:
  struct EvenWeights {
    EVINET_HOST_DEVICE float operator[](int /*output*/) const { return 1; }
  };
};

/// Uniform, with mean 0 and variance 1. The momentum sums many, so they need not be normal.
EVINET_HOST_DEVICE inline float chain_noise(std::uint32_t key, int index) {
  std::uint32_t bits = (key + static_cast<std::uint32_t>(index)) * 0x9e3779b1U;
  bits = (bits ^ (bits >> 15U)) * 0x85ebca77U;
  bits = (bits ^ (bits >> 13U)) * 0xc2b2ae3dU;
  return static_cast<float>(static_cast<std::int32_t>(bits)) * (1.7320508F * 0x1p-31F);
}

/// Sets a block's weights from the position.
template <class T, class Lanes>
EVINET_HOST_DEVICE inline void place_block(const Chain<T>& chain, int index, const Lanes& lanes) {
  const WideBlock block = chain.prior.blocks[index];
  const BlockScales scales(chain.prior, chain.position, index);
  const float* from = wide_row(chain.position, block.first);
  float* to = wide_row(chain.weights, block.first);
  if (block.middle == kNoMiddle) {
    for (int at = 0; at < block.count * kWideUnits; at += kWideUnits)
      lanes([=](int j) { to[at + j] = scales.scale * from[at + j]; });
    return;
  }
  const float* line = chain.prior.line + block.first;
  const int middle = block.middle * kWideUnits;
  const float start = scales.scale * line[block.middle];
  lanes([=](int j) { to[middle + j] = start * from[middle + j]; });
  for (int side = -1; side <= 1; side += 2) {
    for (int row = block.middle + side; row >= 0 && row < block.count; row += side) {
      const float rise = scales.scale * (line[row] - line[row - side]);
      const int at = row * kWideUnits;
      const int inner = at - side * kWideUnits;
      const float step = scales.step * block.stride(row);
      lanes([=](int j) { to[at + j] = to[inner + j] + rise * from[middle + j] + step * from[at + j]; });
    }
  }
}

/// Turns a block's gradient by its weights, which it spoils, into that by its variables.
template <class T, class Lanes>
EVINET_HOST_DEVICE inline void pull_back_block(const Chain<T>& chain, int index, const Lanes& lanes) {
  const WideBlock block = chain.prior.blocks[index];
  const BlockScales scales(chain.prior, chain.position, index);
  const float* position = wide_row(chain.position, block.first);
  float* from = wide_row(chain.by_weight, block.first);
  float* to = wide_row(chain.gradient, block.first);
  float* by_scale = wide_row(chain.pulls, 2 * index);
  float* by_step = by_scale + kWideUnits;
  lanes([=](int j) { by_scale[j] = by_step[j] = 0; });
  if (block.middle == kNoMiddle) {
    for (int at = 0; at < block.count * kWideUnits; at += kWideUnits) {
      lanes([=](int j) {
        to[at + j] = scales.scale * from[at + j];
        by_scale[j] += to[at + j] * position[at + j];
      });
    }
    return;
  }
  const float* line = chain.prior.line + block.first;
  const int middle = block.middle * kWideUnits;
  for (int side = -1; side <= 1; side += 2) {
    for (int row = side < 0 ? 0 : block.count - 1; row != block.middle; row -= side) {
      const float rise = line[row] - line[row - side];
      const int at = row * kWideUnits;
      const int inner = at - side * kWideUnits;
      const float step = scales.step * block.stride(row);
      lanes([=](int j) {
        const float beyond = from[at + j];
        from[inner + j] += beyond;
        by_scale[j] += rise * beyond;
        to[at + j] = step * beyond;
        by_step[j] += step * beyond * position[at + j];
      });
    }
  }
  const float start = line[block.middle];
  lanes([=](int j) {
    to[middle + j] = scales.scale * (by_scale[j] + start * from[middle + j]);
    by_scale[j] = to[middle + j] * position[middle + j];
  });
}

/// Sets the weights and the gradient, for one batch. `pass(batch)` adds its rows' gradient to `by_weight`.
template <class T, class Team, class Pass>
EVINET_HOST_DEVICE inline void find_gradient(const Team& team, const Chain<T>& chain, int batch, Pass& pass) {
  const WidePrior& prior = chain.prior;
  team.rows(prior.block_count, [&](int index, const auto& lanes) { place_block(chain, index, lanes); });
  team.each(prior.shape.weights(), [by_weight = chain.by_weight](int i) { by_weight[i] = 0; });
  pass(batch);
  team.rows(prior.block_count, [&](int index, const auto& lanes) { pull_back_block(chain, index, lanes); });
  team.each(2 * prior.block_count, [&](int row) {
    float* pulls = wide_row(chain.pulls, row);
    float sum = 0;
    for (int j = 0; j < kWideUnits; ++j) sum += pulls[j];
    pulls[0] = sum;
  });
  team.each(prior.block_count + 1, [&](int index) {
    const bool shared = index == prior.block_count;
    float by_scale = 0;
    float by_step = 0;
    for (int block = shared ? 0 : index; block < (shared ? prior.inputs : index + 1); ++block) {
      by_scale += *wide_row(chain.pulls, 2 * block);
      by_step += *wide_row(chain.pulls, 2 * block + 1);
    }
    float* gradient = chain.gradient + prior.scale_variable(index);
    gradient[0] = (shared ? kInputsLogSd : prior.blocks[index].log_sd) * (by_scale + by_step);
    gradient[1] = kStepsLogSd * by_step;
  });
}

/// Takes step `step` of the leg.
template <class T, class Team, class Pass>
EVINET_HOST_DEVICE inline void take_step(const Team& team, const Chain<T>& chain, int step, Pass& pass) {
  const Leg leg = chain.leg;
  const int total = leg.first_step + step;
  float* momentum = chain.momentum;
  if (step == 0) {
    const auto key = static_cast<std::uint32_t>(derive_key(leg.key, total, 0));
    team.each(chain.prior.variables(), [=](int i) { momentum[i] = chain_noise(key, i); });
    team.each(chain.prior.shape.weights(), [draw = chain.draw](int i) { draw[i] = 0; });
  }
  find_gradient(team, chain, total % leg.batches, pass);
  if (step >= leg.steps - leg.averaged) {
    team.each(chain.prior.shape.weights(), [share = 1 / static_cast<float>(leg.averaged), draw = chain.draw,
                                            weights = chain.weights](int i) { draw[i] += share * weights[i]; });
  }
  const auto key = static_cast<std::uint32_t>(derive_key(leg.key, total));
  const float kept = std::exp(-leg.friction * leg.step_size);
  const float heat = std::sqrt(1 - square(kept));
  const float rate = 1 / static_cast<float>(smaller(total + 1, kMassMemory));
  const float per_batch = 1 / leg.worth;
  team.each(chain.prior.variables(),
            [=, step_size = leg.step_size, weights = chain.prior.shape.weights(), position = chain.position,
             information = chain.information, gradient = chain.gradient](int i) {
              information[i] += rate * (per_batch * square(gradient[i]) - information[i]);
              const float reach = (i < weights ? 1 : kScaleHaste) * step_size / std::sqrt(1 + information[i]);
              momentum[i] = kept * momentum[i] - reach * (gradient[i] + position[i]) + heat * chain_noise(key, i);
              position[i] += reach * momentum[i];
            });
}

/// The Team of one thread.
struct OneThread {
  struct Lanes {
    void operator()(auto visit) const {
#pragma omp simd
      for (int lane = 0; lane < kWideUnits; ++lane) visit(lane);
    }
  };

  static void each(int count, auto body) {
#pragma omp simd
    for (int index = 0; index < count; ++index) body(index);
  }
  static void rows(int count, auto body) {
    for (int index = 0; index < count; ++index) body(index, Lanes());
  }
};

}  // namespace evinet
