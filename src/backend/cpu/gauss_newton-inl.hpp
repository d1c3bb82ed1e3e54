// Adds a tile to J^T J. J exists one tile at a time, so memory does not grow with the rows.
#if defined(EVINET_CPU_GAUSS_NEWTON_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EVINET_CPU_GAUSS_NEWTON_INL
#undef EVINET_CPU_GAUSS_NEWTON_INL
#else
#define EVINET_CPU_GAUSS_NEWTON_INL
#endif

#include "backend/cpu/tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace evinet::cpu::HWY_NAMESPACE {

/// The upper triangle of a symmetric matrix, row after row, in the kernels' order of weights. Each row has room for
/// the zeros that add_dots adds past its end.
template <class T>
struct UpperSums {
  std::vector<T> values;
  std::ptrdiff_t pitch = 0;

  void clear(int size) {
    pitch = size + kDotWidth;
    values.assign(size * pitch, T(0));
  }
  T* at(int row, int col) { return values.data() + row * pitch + col; }
};

/// The rows of J for a tile whose deltas are set: one for each weight, in the kernels' order.
template <class T>
class Jacobian {
 public:
  /// Padded for add_dots.
  std::vector<const T*> rows;

  void form(const Tile<T>& tile) {
    T* row = memory_.reserve(tile.plan->weights * kStride<T>);
    rows.clear();
    for (const auto& bound : tile.layers) {
      const LayerPlan& layer = *bound.plan;
      for (int unit = layer.first_unit; unit < layer.first_unit + layer.units; ++unit) {
        for (int f = 0; f < layer.fan(); ++f, row += kStride<T>) {
          multiply<T>(tile.deltas[unit], bound.sources[f], row, tile.length);
          rows.push_back(row);
        }
      }
    }
    rows.resize(rows.size() + kDotWidth, tile.zeros);
  }

 private:
  Scratch<T> memory_;
};

template <class T>
class GaussNewton {
 public:
  void start(const Plan& plan) {
    blocks_.resize(plan.layers.size());
    for (int index = 0; index < blocks_.size(); ++index) {
      const LayerPlan& layer = plan.layers[index];
      blocks_[index].assign(layer.factored ? pair_count(layer.units) * pair_count(layer.fan()) + kDotWidth : 0, T(0));
    }
  }

  /// Needs the tile's error(). Overwrites its seeds and deltas.
  void add(Tile<T>& tile, UpperSums<T>& sums) {
    const int weights = tile.plan->weights;
    for (int c = 0; c < tile.outputs(); ++c) {
      tile.seed_curvature_root(c);
      tile.backward();
      jacobian_.form(tile);
      for (int index = 0; index < tile.layers.size(); ++index) {
        const LayerPlan& layer = *tile.layers[index].plan;
        const int first = layer.factored ? layer.end_weight() : layer.first_weight;
        add_dots(jacobian_.rows[layer.first_weight], layer.units * layer.fan(), &jacobian_.rows[first], weights - first,
                 tile.length, sums.at(layer.first_weight, first), sums.pitch, !layer.factored);
        if (layer.factored) add_factored(tile, index);
      }
    }
  }

  /// Spreads the factored blocks over their entries.
  void finish(const Plan& plan, UpperSums<T>& sums) const {
    for (int index = 0; index < blocks_.size(); ++index) {
      const LayerPlan& layer = plan.layers[index];
      const int fan = layer.fan();
      const T* pair = blocks_[index].data();
      for (int u = 0; layer.factored && u < layer.units; ++u) {
        for (int v = u; v < layer.units; ++v) {
          T* block = sums.at(layer.first_weight + u * fan, layer.first_weight + v * fan);
          for (int f = 0; f < fan; ++f) {
            for (int g = f; g < fan; ++g) block[f * sums.pitch + g] = block[g * sums.pitch + f] = *pair++;
          }
        }
      }
    }
  }

 private:
  void add_factored(const Tile<T>& tile, int index) {
    const auto& bound = tile.layers[index];
    const LayerPlan& layer = *bound.plan;
    const int source_pairs = pair_count(layer.fan());
    const Rows<T> panel{products_.reserve((kDotPanel + source_pairs) * kStride<T>)};
    source_products_.clear();
    for (int f = 0; f < layer.fan(); ++f) {
      for (int g = f; g < layer.fan(); ++g) {
        T* row = panel[kDotPanel + static_cast<int>(source_products_.size())];
        const bool bias = g == layer.fan() - 1;
        if (!bias) multiply(bound.sources[f], bound.sources[g], row, tile.length);
        source_products_.push_back(bias ? bound.sources[f] : row);
      }
    }
    source_products_.resize(source_pairs + kDotWidth, tile.zeros);

    // The products of deltas are formed a panel at a time, and used while they are in the level 1 cache.
    T* out = blocks_[index].data();
    int filled = 0;
    const int end = layer.first_unit + layer.units;
    for (int u = layer.first_unit; u < end; ++u) {
      for (int v = u; v < end; ++v) {
        multiply<T>(tile.deltas[u], tile.deltas[v], panel[filled++], tile.length);
        if (filled < kDotPanel && u < end - 1) continue;
        add_dots<T>(panel.first, filled, source_products_.data(), source_pairs, tile.length, out, source_pairs);
        out += static_cast<std::ptrdiff_t>(std::exchange(filled, 0)) * source_pairs;
      }
    }
  }

  Jacobian<T> jacobian_;
  std::vector<std::vector<T>> blocks_;  // For each factored layer: [pair of units][pair of sources].
  Scratch<T> products_;
  std::vector<const T*> source_products_;
};

}  // namespace evinet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
