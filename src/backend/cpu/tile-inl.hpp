// A network on one tile of data rows at a time: the forward pass and back-propagation.
#if defined(EVINET_CPU_TILE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef EVINET_CPU_TILE_INL
#undef EVINET_CPU_TILE_INL
#else
#define EVINET_CPU_TILE_INL
#endif

#include <algorithm>
#include <vector>

#include "backend/cpu/activations-inl.hpp"
#include "backend/cpu/data_tiles-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace evinet::cpu::HWY_NAMESPACE {

/// Stored [unit][data row], so that each vector lane is a data row and no result depends on its neighbours. Values
/// and slopes are kept from pass to pass, so the linearisation after an accepted trial does not compute them again.
template <class T>
class Tile {
 public:
  /// A layer's rows and weights, as the products want them.
  struct BoundLayer {
    const LayerPlan* plan = nullptr;
    std::vector<const T*> sources;  ///< Their values.
    std::vector<T> incoming, outgoing;

    [[nodiscard]] RowList<T> sources_but_bias() const { return {sources.data(), sources.size() - 1}; }
  };

  const Plan* plan = nullptr;
  DataTiles<T> data;
  std::vector<BoundLayer> layers;
  int length = 0;
  /// By unit, without the inputs. An identity layer's slopes are not set.
  Rows<T> values, slopes;

  void bind(const Plan& new_plan, const DataView& view) {
    plan = &new_plan;
    data.bind(view);
    store_.lay_out(2 * computed_units(), view.rows);
    weights_.clear();
    layers.resize(plan->layers.size());
    for (int index = 0; index < layers.size(); ++index) layers[index].plan = &plan->layers[index];
    if (ones_.data() == nullptr) std::fill_n(ones_.reserve(kStride<T>), kStride<T>, T(1));
  }

  [[nodiscard]] int inputs() const { return plan->topology.inputs(); }
  [[nodiscard]] int outputs() const { return plan->topology.outputs(); }
  [[nodiscard]] int first_output() const { return plan->units - outputs(); }
  [[nodiscard]] int computed_units() const { return plan->units - inputs(); }
  [[nodiscard]] Likelihood likelihood() const { return data.view().likelihood; }

  /// Of any unit, or of Plan::units.
  [[nodiscard]] const T* value(int unit) const {
    return unit < inputs() ? data.inputs[unit] : unit < plan->units ? values[unit] : ones_.data();
  }

  /// Runs the network on each tile of `rows` in turn, and calls `visit(the tile's rows)`.
  template <class Visit>
  HWY_INLINE void sweep(std::span<const double> weights, host::RowRange rows, Visit visit) {
    set_weights(weights);
    // Tiles are made even, so that no short one is left over.
    const int tiles = (rows.size() + kTileRows<T> - 1) / kTileRows<T>;
    const int step = round_up((rows.size() + tiles - 1) / tiles, kRunOn * kLanes<T>);
    for (int begin = rows.begin, tile = begin / kTileRows<T>; begin < rows.end; begin += step, ++tile) {
      const host::RowRange part{begin, std::min(begin + step, rows.end)};
      forward(tile, part);
      visit(part);
    }
  }

  /// Makes the rows of the output units in `deltas`, which hold derivatives by the outputs, and those of the hidden
  /// units into derivatives by the units' weighted sums.
  HWY_NOINLINE void backward(Rows<T> deltas) {
    const bool plain_outputs = plan->layers.back().activation == Activation::identity;
    for (int unit = first_output(); !plain_outputs && unit < plan->units; ++unit) {
      multiply<T>(deltas[unit], slopes[unit], deltas[unit], length);
    }
    for (auto bound = layers.rbegin() + 1; bound != layers.rend(); ++bound) {
      const LayerPlan& layer = *bound->plan;
      destinations_.clear();
      for (const int unit : layer.destinations) destinations_.push_back(deltas[unit]);
      combine<T>({.coefficients = bound->outgoing.data(),
                  .in = destinations_,
                  .outputs = layer.units,
                  .out = deltas.from(layer.first_unit),
                  .scales = layer.activation == Activation::identity ? Rows<T>{} : slopes.from(layer.first_unit)},
                 length);
    }
  }

  /// Adds, for each weight of a layer, its unit's row of `deltas` dotted with its entry in `sources`. `sums` are in
  /// the kernels' order of weights.
  void add_by_weight(const LayerPlan& layer, Rows<T> deltas, RowList<T> sources, T* sums) {
    destinations_.clear();
    for (int u = 0; u < layer.units; ++u) destinations_.push_back(deltas[layer.first_unit + u]);
    add_dots<T>(destinations_, sources, length, sums + layer.first_weight, layer.fan());
  }

 private:
  void set_weights(std::span<const double> weights) {
    if (std::equal(weights.begin(), weights.end(), weights_.begin(), weights_.end())) return;
    weights_.assign(weights.begin(), weights.end());
    store_.forget();
    const auto gather = [&](const std::vector<int>& indices, std::vector<T>& into) {
      into.resize(indices.size());
      for (int i = 0; i < indices.size(); ++i) into[i] = static_cast<T>(weights[indices[i]]);
    };
    for (BoundLayer& layer : layers) {
      gather(layer.plan->incoming, layer.incoming);
      gather(layer.plan->outgoing, layer.outgoing);
    }
  }

  HWY_NOINLINE void forward(int tile, host::RowRange rows) {
    data.load(tile, rows);
    length = round_up(rows.size(), kGrain<T>);
    const auto [memory, filled] = store_.claim(tile, rows);
    values = {memory, inputs()};
    slopes = {values[plan->units], inputs()};
    for (BoundLayer& bound : layers) {
      const LayerPlan& layer = *bound.plan;
      bound.sources.resize(layer.fan());
      for (int f = 0; f < layer.fan(); ++f) bound.sources[f] = value(layer.sources[f]);
      if (filled) continue;
      combine<T>({.coefficients = bound.incoming.data(),
                  .in = bound.sources_but_bias(),
                  .outputs = layer.units,
                  .out = values.from(layer.first_unit),
                  .biases = &bound.incoming[bound.incoming.size() - layer.units]},
                 length);
      if (layer.activation == Activation::identity) continue;
      for (int unit = layer.first_unit; unit < layer.end_unit(); ++unit) {
        activate_row(layer.activation, length, values[unit], slopes[unit]);
      }
    }
  }

  TileStore<T> store_;
  std::vector<double> weights_;
  Scratch<T> ones_;
  std::vector<const T*> destinations_;
};

}  // namespace evinet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
