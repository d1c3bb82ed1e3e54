// Adds a tile to the exact Hessian, by Pearlmutter's R-operator along each weight in turn.
#if defined(EVINET_CPU_HESSIAN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EVINET_CPU_HESSIAN_INL
#undef EVINET_CPU_HESSIAN_INL
#else
#define EVINET_CPU_HESSIAN_INL
#endif

#include "backend/cpu/gauss_newton-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace evinet::cpu::HWY_NAMESPACE {

/// Moving a weight of one layer changes nothing before that layer, and the upper triangle needs no derivative by an
/// earlier weight. So each direction visits that layer and the later ones alone.
template <class T>
class ExactHessian {
 public:
  /// Needs the tile's forward(2), error() and backward(true).
  void add(const Tile<T>& tile, UpperSums<T>& sums) {
    lay_out(tile);
    for (int index = 0; index < tile.layers.size(); ++index) {
      const LayerPlan& layer = *tile.layers[index].plan;
      for (int unit = layer.first_unit; unit < layer.first_unit + layer.units; ++unit) {
        std::fill_n(moved_sums_[unit], tile.length, T(0));
        std::fill_n(moved_values_[unit], tile.length, T(0));
      }
      int weight = layer.first_weight;
      for (int unit = layer.first_unit; unit < layer.first_unit + layer.units; ++unit) {
        for (int f = 0; f < layer.fan(); ++f) {
          std::copy_n(tile.layers[index].sources[f], tile.length, moved_sums_[unit]);
          multiply<T>(moved_sums_[unit], tile.slopes[unit], moved_values_[unit], tile.length);
          forward(tile, index);
          backward(tile, index, sums.at(weight++, 0));
        }
        std::fill_n(moved_sums_[unit], tile.length, T(0));
        std::fill_n(moved_values_[unit], tile.length, T(0));
      }
    }
  }

 private:
  struct MovedLayer {
    std::vector<const T*> sources, destinations;
  };

  void lay_out(const Tile<T>& tile) {
    const int units = tile.plan->units;
    moved_sums_.first = memory_.reserve(3 * kStride<T> * units);
    moved_values_.first = moved_sums_[units];
    moved_deltas_.first = moved_values_[units];
    layers_.assign(tile.layers.size(), {});
    for (int index = 0; index < layers_.size(); ++index) {
      const LayerPlan& layer = *tile.layers[index].plan;
      for (const int unit : layer.sources) {
        const bool constant = unit < tile.plan->topology.inputs() || unit == units;
        layers_[index].sources.push_back(constant ? tile.zeros : moved_values_[unit]);
      }
      layers_[index].sources.resize(layer.fan() + kDotWidth, tile.zeros);
      for (const int unit : layer.destinations) layers_[index].destinations.push_back(moved_deltas_[unit]);
    }
  }

  void forward(const Tile<T>& tile, int moved_layer) {
    for (int index = moved_layer + 1; index < layers_.size(); ++index) {
      const LayerPlan& layer = *tile.layers[index].plan;
      combine(tile.layers[index].incoming.data(), layer.units, layers_[index].sources.data(), layer.fan(),
              moved_sums_[layer.first_unit], layer.units, tile.length);
      for (int unit = layer.first_unit; unit < layer.first_unit + layer.units; ++unit) {
        multiply<T>(moved_sums_[unit], tile.slopes[unit], moved_values_[unit], tile.length);
      }
    }
  }

  /// The change in the error's slopes: RowLikelihood::curvature times the change in the outputs.
  void seed(const Tile<T>& tile) {
    const int first = tile.first_output();
    const Likelihood kind = tile.likelihood();
    for (int i = 0; i < tile.length; i += kLanes<T>) {
      auto shared = splat<T>(0);
      for (int k = 0; kind != Likelihood::gaussian && k < tile.outputs(); ++k) {
        shared = hn::MulAdd(load(tile.means[k] + i), load(moved_values_[first + k] + i), shared);
      }
      for (int k = 0; k < tile.outputs(); ++k) {
        auto scale = load(tile.noise_weights[k] + i);
        if (kind != Likelihood::gaussian) scale *= load(tile.means[k] + i);
        store<T>(scale * (load(moved_values_[first + k] + i) - shared), moved_deltas_[first + k] + i);
      }
    }
  }

  void backward(const Tile<T>& tile, int moved_layer, T* row) {
    seed(tile);
    for (int index = static_cast<int>(layers_.size()) - 1; index >= moved_layer; --index) {
      const auto& bound = tile.layers[index];
      const LayerPlan& layer = *bound.plan;
      T* deltas = moved_deltas_[layer.first_unit];
      if (!layer.destinations.empty()) {
        combine(bound.outgoing.data(), layer.units, layers_[index].destinations.data(),
                static_cast<int>(layer.destinations.size()), deltas, layer.units, tile.length);
      }
      for (int unit = layer.first_unit; unit < layer.first_unit + layer.units; ++unit) {
        for (int i = 0; i < tile.length; i += kLanes<T>) {
          store<T>(hn::MulAdd(load(moved_deltas_[unit] + i), load(tile.slopes[unit] + i),
                              load(tile.bends[unit] + i) * load(moved_sums_[unit] + i)),
                   moved_deltas_[unit] + i);
        }
      }
      T* out = row + layer.first_weight;
      add_dots<T>(deltas, layer.units, bound.sources.data(), layer.fan(), tile.length, out, layer.fan());
      if (index == moved_layer) break;
      add_dots<T>(tile.deltas[layer.first_unit], layer.units, layers_[index].sources.data(), layer.fan(), tile.length,
                  out, layer.fan());
    }
  }

  Scratch<T> memory_;
  Rows<T> moved_sums_, moved_values_, moved_deltas_;  // By unit: derivatives along the direction.
  std::vector<MovedLayer> layers_;
};

}  // namespace evinet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
