// Sums the exact Hessian tile by tile, by Pearlmutter's R-operator along each weight in turn.
#if defined(EVINET_CPU_HESSIAN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EVINET_CPU_HESSIAN_INL
#undef EVINET_CPU_HESSIAN_INL
#else
#define EVINET_CPU_HESSIAN_INL
#endif

#include "backend/cpu/likelihood-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace evinet::cpu::HWY_NAMESPACE {

/// Moving a weight of one layer changes nothing before that layer, and one triangle needs no derivative by an earlier
/// weight. So each direction visits that layer and the later ones alone.
template <class T>
class ExactHessian {
 public:
  void start(const Plan& plan) {
    pitch_ = plan.weights + kDotWidth;
    sums_.assign(plan.weights * pitch_, T(0));
  }

  /// Needs the likelihood's error() on this tile, and the deltas that follow from its slopes.
  void add(Tile<T>& tile, const TileLikelihood<T>& likelihood, Rows<T> deltas) {
    lay_out(tile);
    find_bends(tile, likelihood, deltas);
    for (int index = 0; index < tile.layers.size(); ++index) {
      const LayerPlan& layer = *tile.layers[index].plan;
      const auto rest = [&](int unit) {
        for (const Rows<T>& rows : {moved_sums_, moved_values_}) std::fill_n(rows[unit], kTileRows<T>, T(0));
      };
      for (int unit = layer.first_unit; unit < layer.end_unit(); ++unit) rest(unit);
      T* row = &sums_[layer.first_weight * pitch_];
      for (int unit = layer.first_unit; unit < layer.end_unit(); ++unit) {
        for (const T* source : tile.layers[index].sources) {
          std::copy_n(source, tile.length, moved_sums_[unit]);
          multiply<T>(source, slopes_[unit], moved_values_[unit], tile.length);
          forward(tile, index);
          seed(tile, likelihood.means);
          backward(tile, deltas, index, std::exchange(row, row + pitch_));
        }
        rest(unit);
      }
    }
  }

  /// Adds the sums to a lower triangle in the flat order of weights, or puts them there.
  void write(const Plan& plan, Matrix& lower, bool replace) const {
    for (int i = 0; i < plan.weights; ++i) {
      for (int j = i; j < plan.weights; ++j) {
        double& entry = lower(std::max(plan.flat[i], plan.flat[j]), std::min(plan.flat[i], plan.flat[j]));
        entry = (replace ? 0 : entry) + sums_[i * pitch_ + j];
      }
    }
  }

 private:
  struct MovedLayer {
    std::vector<const T*> sources, destinations;  // The sources are without the bias.
  };

  void lay_out(const Tile<T>& tile) {
    const std::ptrdiff_t size = tile.computed_units() * kStride<T>;
    T* next = memory_.reserve(5 * size + kStride<T>);
    for (Rows<T>* rows : {&slopes_, &bends_, &moved_sums_, &moved_values_, &moved_deltas_}) {
      *rows = {std::exchange(next, next + size), tile.inputs()};
    }
    const T* zeros = next;
    std::fill_n(next, kStride<T>, T(0));
    layers_.assign(tile.layers.size(), {});
    for (int index = 0; index < layers_.size(); ++index) {
      const LayerPlan& layer = *tile.layers[index].plan;
      for (const int unit : layer.sources) {
        if (unit < tile.plan->units)
          layers_[index].sources.push_back(unit < tile.inputs() ? zeros : moved_values_[unit]);
      }
      for (const int unit : layer.destinations) layers_[index].destinations.push_back(moved_deltas_[unit]);
    }
  }

  /// Each unit's slope, and its second derivative times the error's derivative by its value.
  void find_bends(const Tile<T>& tile, const TileLikelihood<T>& likelihood, Rows<T> deltas) {
    std::vector<const T*> destinations;
    for (const auto& bound : tile.layers) {
      const LayerPlan& layer = *bound.plan;
      destinations.clear();
      for (const int unit : layer.destinations) destinations.push_back(deltas[unit]);
      combine<T>({bound.outgoing.data(), destinations, layer.units, bends_.from(layer.first_unit)}, tile.length);
      combine<T>({bound.incoming.data(), bound.sources, layer.units, slopes_.from(layer.first_unit)}, tile.length);
      for (int u = 0; u < layer.units; ++u) {
        T* slopes = slopes_[layer.first_unit + u];
        T* bends = bends_[layer.first_unit + u];
        for (int i = 0; i < tile.length; ++i) {
          const Activated<T> unit = activate(layer.activation, slopes[i]);
          if (destinations.empty()) {
            bends[i] = tile.data.noise_weights[u][i] * (likelihood.means[u][i] - tile.data.targets[u][i]);
          }
          slopes[i] = unit.slope;
          bends[i] *= unit.bend;
        }
      }
    }
  }

  void forward(const Tile<T>& tile, int moved_layer) {
    for (int index = moved_layer + 1; index < layers_.size(); ++index) {
      const auto& bound = tile.layers[index];
      const LayerPlan& layer = *bound.plan;
      combine<T>({bound.incoming.data(), layers_[index].sources, layer.units, moved_sums_.from(layer.first_unit)},
                 tile.length);
      for (int unit = layer.first_unit; unit < layer.end_unit(); ++unit) {
        multiply<T>(moved_sums_[unit], slopes_[unit], moved_values_[unit], tile.length);
      }
    }
  }

  /// The change in the error's slopes: RowLikelihood::curvature times the change in the outputs.
  void seed(const Tile<T>& tile, Rows<T> means) {
    const int first = tile.first_output();
    const Likelihood kind = tile.likelihood();
    for (int i = 0; i < tile.length; i += kLanes<T>) {
      auto shared = splat<T>(0);
      for (int k = 0; kind != Likelihood::gaussian && k < tile.outputs(); ++k) {
        shared = hn::MulAdd(load(means[k] + i), load(moved_values_[first + k] + i), shared);
      }
      for (int k = 0; k < tile.outputs(); ++k) {
        auto scale = load(tile.data.noise_weights[k] + i);
        if (kind != Likelihood::gaussian) scale *= load(means[k] + i);
        store<T>(scale * (load(moved_values_[first + k] + i) - shared), moved_deltas_[first + k] + i);
      }
    }
  }

  void backward(Tile<T>& tile, Rows<T> deltas, int moved_layer, T* row) {
    for (int index = static_cast<int>(layers_.size()) - 1; index >= moved_layer; --index) {
      const auto& bound = tile.layers[index];
      const LayerPlan& layer = *bound.plan;
      if (!layer.destinations.empty()) {
        combine<T>(
            {bound.outgoing.data(), layers_[index].destinations, layer.units, moved_deltas_.from(layer.first_unit)},
            tile.length);
      }
      for (int unit = layer.first_unit; unit < layer.end_unit(); ++unit) {
        T* moved = moved_deltas_[unit];
        const T* slopes = slopes_[unit];
        const T* bends = bends_[unit];
        const T* sums = moved_sums_[unit];
        for (int i = 0; i < tile.length; i += kLanes<T>) {
          store<T>(hn::MulAdd(load(moved + i), load(slopes + i), load(bends + i) * load(sums + i)), moved + i);
        }
      }
      tile.add_by_weight(layer, moved_deltas_, bound.sources, row);
      if (index > moved_layer) tile.add_by_weight(layer, deltas, layers_[index].sources, row);
    }
  }

  std::vector<T> sums_;  // The upper triangle, row after row, in the kernels' order of weights.
  std::ptrdiff_t pitch_ = 0;
  Scratch<T> memory_;
  Rows<T> slopes_, bends_;
  Rows<T> moved_sums_, moved_values_, moved_deltas_;  // Derivatives along the direction.
  std::vector<MovedLayer> layers_;
};

}  // namespace evinet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
