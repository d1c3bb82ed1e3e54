// A network on one tile of data rows: the forward pass, the likelihood and back-propagation.
#if defined(EVINET_CPU_TILE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EVINET_CPU_TILE_INL
#undef EVINET_CPU_TILE_INL
#else
#define EVINET_CPU_TILE_INL
#endif

#include <algorithm>
#include <vector>

#include "backend/cpu/plan.hpp"
#include "backend/cpu/products-inl.hpp"
#include "backend/host/kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace evinet::cpu::HWY_NAMESPACE {

/// Consecutive rows of a tile, such as one for each unit.
template <class T>
struct Rows {
  T* first = nullptr;
  T* operator[](int index) const { return first + index * kStride<T>; }
};

/// Stored [unit][data row], so that each vector lane is a data row and no result depends on its neighbours. Data
/// rows past the end of a tile have zero inputs and zero noise weight.
template <class T>
class Tile {
 public:
  /// A layer's rows and weights, as the products want them.
  struct BoundLayer {
    const LayerPlan* plan;
    std::vector<const T*> sources;       ///< Their values, padded for add_dots.
    std::vector<const T*> destinations;  ///< Their deltas.
    std::vector<T> incoming, outgoing;
  };

  const Plan* plan = nullptr;
  std::vector<BoundLayer> layers;
  int length = 0;
  /// By unit. `values` has one more row, of ones.
  Rows<T> values, slopes, bends, deltas;
  /// By output. `means` are the expected targets, and `seeds` what backward() starts from.
  Rows<T> targets, noise_weights, means, seeds;
  T* zeros = nullptr;

  void lay_out(const Plan& new_plan) {
    plan = &new_plan;
    const int units = plan->units + 1;
    T* next = memory_.reserve((4 * units + 4 * outputs() + 1) * kStride<T>);
    for (Rows<T>* rows : {&values, &slopes, &bends, &deltas})
      rows->first = std::exchange(next, next + units * kStride<T>);
    for (Rows<T>* rows : {&targets, &noise_weights, &means, &seeds}) {
      rows->first = std::exchange(next, next + outputs() * kStride<T>);
    }
    zeros = next;
    std::fill_n(zeros, kStride<T>, T(0));
    std::fill_n(values[plan->units], kStride<T>, T(1));

    layers.clear();
    for (const LayerPlan& layer : plan->layers) {
      BoundLayer& bound = layers.emplace_back(BoundLayer{&layer});
      for (const int unit : layer.sources) bound.sources.push_back(values[unit]);
      bound.sources.resize(layer.fan() + kDotWidth, zeros);
      for (const int unit : layer.destinations) bound.destinations.push_back(deltas[unit]);
      bound.incoming.resize(layer.incoming.size());
      bound.outgoing.resize(layer.outgoing.size());
    }
  }

  void bind(const DataView& data) {
    data_ = &data;
    loaded_ = {0, 0};
  }

  [[nodiscard]] int outputs() const { return plan->topology.outputs(); }
  [[nodiscard]] int first_output() const { return plan->units - outputs(); }
  [[nodiscard]] Likelihood likelihood() const { return data_->likelihood; }

  void set_weights(std::span<const double> weights) {
    const auto gather = [&](const std::vector<int>& indices, std::vector<T>& into) {
      for (int i = 0; i < indices.size(); ++i) into[i] = static_cast<T>(weights[indices[i]]);
    };
    for (BoundLayer& layer : layers) {
      gather(layer.plan->incoming, layer.incoming);
      gather(layer.plan->outgoing, layer.outgoing);
    }
  }

  /// Data rows in each tile of `rows`, made even so that no short tile is left over.
  [[nodiscard]] static int tile_rows(host::RowRange rows) {
    const int tiles = (rows.size() + kTileRows<T> - 1) / kTileRows<T>;
    return round_up((rows.size() + tiles - 1) / tiles, kGrain<T>);
  }

  void load_rows(host::RowRange rows) {
    if (rows.begin == loaded_.begin && rows.end == loaded_.end) return;
    loaded_ = rows;
    length = round_up(rows.size(), kGrain<T>);
    for (int input = 0; input < plan->topology.inputs(); ++input)
      load_column(data_->inputs.get(), input, values[input]);
    for (int k = 0; data_->targets && k < outputs(); ++k) {
      load_column(data_->targets.get(), k, targets[k]);
      load_column(data_->noise_weights.get(), k, noise_weights[k]);
    }
  }

  /// Computes the values, and `order` derivatives of the activations.
  void forward(int order) {
    for (const BoundLayer& bound : layers) {
      const LayerPlan& layer = *bound.plan;
      combine(bound.incoming.data(), layer.units, bound.sources.data(), layer.fan(), values[layer.first_unit],
              layer.units, length);
      for (int unit = layer.first_unit; unit < layer.first_unit + layer.units; ++unit) {
        activate_row(layer.activation, length, values[unit], order > 0 ? slopes[unit] : nullptr,
                     order > 1 ? bends[unit] : nullptr);
      }
    }
  }

  /// The tile's share of E_D. Sets the means, and the seeds to the error's slopes. See rules/likelihood.hpp.
  HWY_NOINLINE double error() {
    const Rows<T> y{values[first_output()]};
    const int count = outputs();
    const Likelihood kind = likelihood();
    auto sum = splat<T>(0);
    for (int i = 0; i < length; i += kLanes<T>) {
      const auto log_normaliser = kind == Likelihood::softmax ? log_sum_exp(y, i) : splat<T>(0);
      for (int k = 0; k < count; ++k) {
        const auto output = load(y[k] + i);
        const auto target = load(targets[k] + i);
        auto mean = output;
        auto loss = splat<T>(0.5) * (output - target) * (output - target);
        if (kind == Likelihood::bernoulli) {
          mean = vector_logistic<T>(output);
          loss = vector_softplus<T>(output) - target * output;
        } else if (kind == Likelihood::softmax) {
          mean = bounded_exp<T>(output - log_normaliser);
          loss = target * (log_normaliser - output);
        }
        const auto weight = load(noise_weights[k] + i);
        sum = hn::MulAdd(weight, loss, sum);
        store<T>(mean, means[k] + i);
        store<T>(weight * (mean - target), seeds[k] + i);
      }
    }
    return total<T>(sum);
  }

  /// Sets the seeds to row c of RowLikelihood::curvature_root. Needs error().
  HWY_NOINLINE void seed_curvature_root(int c) {
    const Likelihood kind = likelihood();
    const int count = outputs();
    for (int i = 0; i < length; i += kLanes<T>) {
      const auto mean = load(means[c] + i);
      auto scale = load(noise_weights[c] + i);
      if (kind != Likelihood::gaussian) scale *= kind == Likelihood::softmax ? mean : mean * (splat<T>(1) - mean);
      scale = hn::Sqrt(scale);
      for (int k = 0; k < count; ++k) {
        const auto same = splat<T>(k == c ? 1 : 0);
        store<T>(scale * (kind == Likelihood::softmax ? same - load(means[k] + i) : same), seeds[k] + i);
      }
    }
  }

  /// From derivatives by the outputs in `seeds` to derivatives by every unit's weighted sum in `deltas`. If
  /// `scale_bends`, each unit's bend is multiplied by the derivative by its value, as the R-operator needs.
  void backward(bool scale_bends = false) {
    for (auto bound = layers.rbegin(); bound != layers.rend(); ++bound) {
      const LayerPlan& layer = *bound->plan;
      const Rows<T> by_value = bound == layers.rbegin() ? seeds : Rows<T>{deltas[layer.first_unit]};
      if (bound != layers.rbegin()) {
        combine(bound->outgoing.data(), layer.units, bound->destinations.data(),
                static_cast<int>(bound->destinations.size()), by_value.first, layer.units, length);
      }
      for (int u = 0; u < layer.units; ++u) {
        const int unit = layer.first_unit + u;
        if (scale_bends) multiply(by_value[u], bends[unit], bends[unit], length);
        multiply(by_value[u], slopes[unit], deltas[unit], length);
      }
    }
  }

 private:
  [[nodiscard]] HWY_INLINE Vector<T> log_sum_exp(Rows<T> y, int i) const {
    auto top = load(y[0] + i);
    for (int k = 1; k < outputs(); ++k) top = hn::Max(top, load(y[k] + i));
    auto sum = splat<T>(0);
    for (int k = 0; k < outputs(); ++k) sum += bounded_exp<T>(load(y[k] + i) - top);
    return top + hn::Log(Tag<T>(), sum);
  }

  /// A null matrix is all ones.
  void load_column(const Matrix* matrix, int col, T* HWY_RESTRICT row) const {
    const int count = loaded_.size();
    if (matrix == nullptr) {
      std::fill_n(row, count, T(1));
    } else {
      const double* HWY_RESTRICT source = matrix->column(col).data() + loaded_.begin;
      for (int i = 0; i < count; ++i) row[i] = static_cast<T>(source[i]);
    }
    std::fill(row + count, row + length, T(0));
  }

  const DataView* data_ = nullptr;
  host::RowRange loaded_{0, 0};
  Scratch<T> memory_;
};

}  // namespace evinet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
