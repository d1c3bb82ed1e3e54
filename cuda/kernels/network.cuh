#pragma once
#include "kernels/block.cuh"

// Passes of one network over its rows, for kernels to build on. A thread takes one row of a tile through all layers and
// touches only its own entries of the tile, so the passes themselves need no barrier. Every thread reads the same
// weight at the same time, which shared memory broadcasts.
namespace evinet::gpu {

/// One thread's entries of a tile, indexed by unit.
template <class T>
struct TileRow {
  T* first;
  __device__ T& operator[](int unit) const { return first[unit * kPitch]; }
  [[nodiscard]] __device__ TileRow from(int unit) const { return {first + unit * kPitch}; }
};

template <class T>
__device__ TileRow<T> own_row(T* tile) {
  return {tile + this_thread()};
}

template <class T>
struct NoiseWeights {
  Strided<const T> stored;
  __device__ T operator[](int output) const { return stored.data != nullptr ? stored[output] : T(1); }
};

/// out[i] += the sum over j of matrix[i * out_stride + j * in_stride] * in[j]. Four sums at a time share each load of
/// `in`; at the end of `out`, the spare ones repeat the last and are dropped.
template <class T>
__device__ void add_product(const T* matrix, int out_stride, int in_stride, TileRow<T> in, int in_count, TileRow<T> out,
                            int out_count) {
  for (int i = 0; i < out_count; i += 4) {
    const int last = out_count - 1 - i;
    const T* weights = matrix + i * out_stride;
    const int second = smaller(1, last) * out_stride;
    const int third = smaller(2, last) * out_stride;
    const int fourth = smaller(3, last) * out_stride;
    T sum0 = 0, sum1 = 0, sum2 = 0, sum3 = 0;
    for (int j = 0; j < in_count; ++j, weights += in_stride) {
      const T value = in[j];
      sum0 += weights[0] * value;
      sum1 += weights[second] * value;
      sum2 += weights[third] * value;
      sum3 += weights[fourth] * value;
    }
    out[i] += sum0;
    if (last >= 1) out[i + 1] += sum1;
    if (last >= 2) out[i + 2] += sum2;
    if (last >= 3) out[i + 3] += sum3;
  }
}

template <class T>
class NetworkPass {
 public:
  /// Loads the job's weights. Every thread of the block must call it.
  __device__ NetworkPass(const Job& job, const PassSpace<T>& space) : job_(job), space_(space) {
    for (int i = this_thread(); i < job.shape.weights; i += kThreads) space.weights[i] = T(job.weights[i]);
    values()[job.shape.units] = 1;
    __syncthreads();
  }

  [[nodiscard]] __device__ const SumSpace& sums() const { return space_.sums; }
  [[nodiscard]] __device__ const Topology& topology() const { return job_.wiring.topology; }
  [[nodiscard]] __device__ int units(int layer) const { return topology().layers[layer].units; }
  [[nodiscard]] __device__ int last_layer() const { return topology().count - 1; }
  /// Where `layer` starts in a tile of computed units.
  [[nodiscard]] __device__ int first_computed(int layer) const { return job_.wiring.first_unit[layer] - units(0); }
  [[nodiscard]] __device__ TileRow<T> values() const { return own_row(space_.values); }
  [[nodiscard]] __device__ TileRow<T> deltas() const { return own_row(space_.deltas); }

  [[nodiscard]] __device__ int tile_count() const { return ceil_div(job_.data.rows, kThreads); }
  /// Whether this thread has a row in `tile`. One that has none works on zeros, and must contribute nothing.
  [[nodiscard]] __device__ bool has_row(int tile) const { return row_of(tile) < job_.data.rows; }

  /// Adds what the sources of `layer`, from `first_source` on, send it. `in` starts at that layer's first unit.
  __device__ void add_from_sources(int layer, int first_source, TileRow<T> in, TileRow<T> out) const {
    for (int from = first_source; from < layer; in = in.from(units(from++))) {
      if (topology().connected(from, layer))
        add_product(matrix(from, layer), units(from), 1, in, units(from), out, units(layer));
    }
  }

  /// Fills values(), and calls `keep(computed unit, Activated<T>)` for each unit that is not an input.
  template <class Keep>
  __device__ void forward(int tile, Keep keep) const {
    const bool present = has_row(tile);
    const Strided<const T> inputs = job_.data.inputs.template row<T>(present ? row_of(tile) : 0);
    const int input_count = units(0);
    for (int i = 0; i < input_count; ++i) values()[i] = present ? inputs[i] : T(0);
    for (int layer = 1; layer <= last_layer(); ++layer) {
      const int count = units(layer);
      const int first = first_computed(layer);
      const Activation activation = topology().layers[layer].activation;
      const TileRow<T> out = values().from(first + input_count);
      const T* biases = matrix(layer, layer);
      for (int i = 0; i < count; ++i) out[i] = biases[i];
      add_from_sources(layer, 0, values(), out);
      for (int i = 0; i < count; ++i) {
        const Activated<T> activated = activate(activation, out[i]);
        out[i] = activated.value;
        keep(first + i, activated);
      }
    }
  }

  __device__ void forward(int tile) const {
    forward(tile, [](int /*unit*/, Activated<T> /*activated*/) {});
  }

  /// Leaves each unit's slope in deltas(), for backward().
  __device__ void forward_with_slopes(int tile) const {
    forward(tile, [slopes = deltas()](int unit, Activated<T> activated) { slopes[unit] = activated.slope; });
  }

  /// After a forward pass, for a thread that has a row.
  [[nodiscard]] __device__ auto likelihood(int tile) const {
    const DeviceData& data = job_.data;
    return row_likelihood<T>(data.likelihood, units(last_layer()), values().from(job_.wiring.first_unit[last_layer()]),
                             data.targets.template row<T>(row_of(tile)),
                             NoiseWeights<T>{data.noise_weights.template row<T>(row_of(tile))});
  }

  /// Calls `take(computed unit, sum)` for each hidden unit, last layer first, with the sum of what its destinations in
  /// the tile `deltas` send back. `take` must set the unit's own entry of that tile.
  template <class Take>
  __device__ void send_back(TileRow<T> deltas, Take take) const {
    const int last = last_layer();
    for (int layer = last - 1; layer > 0; --layer) {
      const int count = units(layer);
      const int first = first_computed(layer);
      for (int j = 0; j < count; ++j) {
        T sum = 0;
        for (int to = layer + 1; to <= last; ++to) {
          if (!topology().connected(layer, to)) continue;
          const T* weights = matrix(layer, to) + j;
          const TileRow<T> in = deltas.from(first_computed(to));
          for (int i = 0, end = units(to); i < end; ++i) sum += weights[i * count] * in[i];
        }
        take(first + j, sum);
      }
    }
  }

  /// Turns the slopes in deltas() into deltas, from `seed(k)`, the derivative by output k.
  template <class Seed>
  __device__ void backward(Seed seed) const {
    const TileRow<T> own = deltas();
    const TileRow<T> outputs = own.from(first_computed(last_layer()));
    for (int k = 0, count = units(last_layer()); k < count; ++k) outputs[k] *= seed(k);
    send_back(own, [own](int unit, T sum) { own[unit] *= sum; });
  }

  /// For a thread that has no row.
  __device__ void clear_deltas() const {
    for (int unit = 0; unit < job_.shape.computed_units; ++unit) deltas()[unit] = 0;
  }

  /// Moves the pass to the weights `weight_of(link)`, and returns this thread's share of the prior's part of F there,
  /// which is infinite if a weight is not sane. Every thread of the block must call it, and none may still be in a
  /// pass.
  template <class WeightOf>
  [[nodiscard]] __device__ double move_to(WeightOf weight_of) const {
    double penalty = 0;
    for (int link = this_thread(); link < job_.link_count; link += kThreads) {
      const double weight = weight_of(link);
      space_.weights[job_.links[link].weight] = T(weight);
      penalty += sane_weight(weight) ? job_.alpha(link) * square(weight) / 2 : kInfinity;
    }
    __syncthreads();
    return penalty / job_.beta;
  }

  /// This thread's share of E_D.
  [[nodiscard]] __device__ double own_error() const {
    double error = 0;
    for (int tile = 0; tile < tile_count() && has_row(tile); ++tile) {
      forward(tile);
      error += likelihood(tile).error();
    }
    return error;
  }

  /// Sets the job's gradient, and returns this thread's share of E_D. Every thread of the block must call it. After
  /// each tile the threads change roles, and each sums its own links over the tile's rows.
  [[nodiscard]] __device__ double sum_gradient() const {
    double error = 0;
    for (int link = this_thread(); link < job_.link_count; link += kThreads) job_.gradient[link] = 0;
    for (int tile = 0; tile < tile_count(); ++tile) {
      forward_with_slopes(tile);
      if (has_row(tile)) {
        const auto row = likelihood(tile);
        error += row.error();
        backward([&](int k) { return row.slope(k); });
      } else {
        clear_deltas();
      }
      __syncthreads();
      for (int link = this_thread(); link < job_.link_count; link += kThreads) {
        job_.gradient[link] += over_rows(space_.deltas, job_.links[link].to, space_.values, job_.links[link].from);
      }
      __syncthreads();
    }
    return error;
  }

  /// The dot product, over a tile's rows, of a unit of one tile and a unit of another.
  __device__ static T over_rows(const T* left_tile, int left_unit, const T* right_tile, int right_unit) {
    const T* left = left_tile + left_unit * kPitch;
    const T* right = right_tile + right_unit * kPitch;
    T even = 0;
    T odd = 0;
    for (int row = 0; row < kThreads; row += 2) {
      even += left[row] * right[row];
      odd += left[row + 1] * right[row + 1];
    }
    return even + odd;
  }

 private:
  __device__ static int row_of(int tile) { return tile * kThreads + this_thread(); }
  [[nodiscard]] __device__ const T* matrix(int from, int to) const {
    return space_.weights + job_.wiring.matrix_start[from][to];
  }

  const Job& job_;
  PassSpace<T> space_;
};

}  // namespace evinet::gpu
