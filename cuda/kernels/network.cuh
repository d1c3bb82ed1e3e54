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

/// The sums of up to four neighbouring units, which share each load of what they are fed. At the end of a layer, the
/// spare ones repeat the last and are dropped.
template <class T>
class FourSums {
 public:
  static constexpr int kCount = 4;

  /// `left` units of the layer remain.
  __device__ explicit FourSums(int left) : last_(smaller(left, kCount) - 1) {}

  /// Sum i gains the sum over j of weights[i * out_stride + j * in_stride] * in[j].
  __device__ void add(const T* weights, int out_stride, int in_stride, TileRow<T> in, int in_count) {
    EVINET_UNROLL_BY_4
    for (int j = 0; j < in_count; ++j, weights += in_stride) {
      const T value = in[j];
      EVINET_UNROLL
      for (int i = 0; i < kCount; ++i) sums_[i] += weights[smaller(i, last_) * out_stride] * value;
    }
  }

  /// Calls `take(i, sum)` for those that are not spare.
  template <class Take>
  __device__ void give(Take take) const {
    EVINET_UNROLL
    for (int i = 0; i < kCount; ++i) {
      if (i <= last_) take(i, sums_[i]);
    }
  }

 private:
  int last_;
  T sums_[kCount] = {};
};

template <class T>
class NetworkPass {
 public:
  /// Loads the job's weights, or its trial's. Every thread of the block must call it.
  __device__ NetworkPass(const Job& job, const double* weights, const PassSpace<T>& space) : job_(job), space_(space) {
    EVINET_NO_UNROLL
    for (int i = this_thread(); i < job.shape.weights; i += kThreads) space.weights[i] = T(weights[i]);
    values()[job.shape.units] = 1;
    __syncthreads();
  }

  [[nodiscard]] __device__ const SumSpace& sums() const { return space_.sums; }
  [[nodiscard]] __device__ const Topology& topology() const { return job_.topology; }
  [[nodiscard]] __device__ int units(int layer) const { return topology().layers[layer].units; }
  [[nodiscard]] __device__ int last_layer() const { return topology().count - 1; }
  /// Where `layer` starts in a tile of computed units.
  [[nodiscard]] __device__ int first_computed(int layer) const { return job_.wiring.first_unit[layer] - units(0); }
  [[nodiscard]] __device__ TileRow<T> values() const { return own_row(space_.values); }
  [[nodiscard]] __device__ TileRow<T> deltas() const { return own_row(space_.deltas); }

  /// The job's rows in `tile`, which may be none.
  [[nodiscard]] __device__ int rows_in(int tile) const { return smaller(job_.data.rows - tile * kThreads, kThreads); }
  /// Whether this thread has a row in `tile`. One that has none must not make a pass.
  [[nodiscard]] __device__ bool has_row(int tile) const { return row_of(tile) < job_.data.rows; }

  /// Adds what the sources of `layer`, from `first_source` on, send it. `in` starts at that layer's first unit.
  __device__ void add_from_sources(int layer, int first_source, TileRow<T> in, TileRow<T> out) const {
    EVINET_NO_UNROLL
    for (int from = first_source; from < layer; in = in.from(units(from++))) {
      if (!topology().connected(from, layer)) continue;
      const int width = units(from);
      EVINET_NO_UNROLL
      for (int i = 0, count = units(layer); i < count; i += FourSums<T>::kCount) {
        FourSums<T> sums(count - i);
        sums.add(matrix(from, layer) + i * width, width, 1, in, width);
        sums.give([&](int k, T sum) { out[i + k] += sum; });
      }
    }
  }

  /// Fills values(), and calls `keep(computed unit, Activated<T>)` for each unit that is not an input.
  template <class Keep>
  __device__ void forward(int tile, Keep keep) const {
    const Strided<const T> inputs = job_.data.inputs.template row<T>(row_of(tile));
    const int input_count = units(0);
    if (input_count > 0) assume_global(inputs.data);
    EVINET_UNROLL_BY_4
    for (int i = 0; i < input_count; ++i) values()[i] = inputs[i];
    EVINET_NO_UNROLL
    for (int layer = 1; layer <= last_layer(); ++layer) {
      const int count = units(layer);
      const int first = first_computed(layer);
      const Activation activation = topology().layers[layer].activation;
      const TileRow<T> out = values().from(first + input_count);
      const T* biases = matrix(layer, layer);
      EVINET_UNROLL_BY_4
      for (int i = 0; i < count; ++i) out[i] = biases[i];
      add_from_sources(layer, 0, values(), out);
      EVINET_NO_UNROLL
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

  /// After a forward pass.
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
    EVINET_NO_UNROLL
    for (int layer = last - 1; layer > 0; --layer) {
      const int count = units(layer);
      const int first = first_computed(layer);
      EVINET_NO_UNROLL
      for (int j = 0; j < count; j += FourSums<T>::kCount) {
        FourSums<T> sums(count - j);
        EVINET_NO_UNROLL
        for (int to = layer + 1; to <= last; ++to) {
          if (!topology().connected(layer, to)) continue;
          sums.add(matrix(layer, to) + j, 1, count, deltas.from(first_computed(to)), units(to));
        }
        sums.give([&](int k, T sum) { take(first + j + k, sum); });
      }
    }
  }

  /// Turns the slopes in deltas() into deltas, from `seed(k)`, the derivative by output k.
  template <class Seed>
  __device__ void backward(Seed seed) const {
    const TileRow<T> own = deltas();
    const TileRow<T> outputs = own.from(first_computed(last_layer()));
    EVINET_NO_UNROLL
    for (int k = 0, count = units(last_layer()); k < count; ++k) outputs[k] *= seed(k);
    send_back(own, [own](int unit, T sum) { own[unit] *= sum; });
  }

  /// What a thread that has no row does in place of a pass, so that it adds nothing to any sum.
  __device__ void clear() const {
    EVINET_NO_UNROLL
    for (int unit = 0; unit < job_.shape.units; ++unit) values()[unit] = 0;
    EVINET_NO_UNROLL
    for (int unit = 0; unit < job_.shape.computed_units; ++unit) deltas()[unit] = 0;
  }

  /// Sums the error over `tiles`, and the gradient too if `need` is that. Every thread of the block must call it. For
  /// the gradient the threads change roles after each tile, and each sums its own links over the tile's rows.
  ///
  /// Order: a tile is summed in T, and tiles in double.
  __device__ void sum(Need need, Run tiles, Sums out) const {
    const bool backwards = need == Need::gradient;
    const int links = backwards ? job_.shape.links : 0;
    EVINET_NO_UNROLL
    for (int link = this_thread(); link < links; link += kThreads) out.gradient[link] = 0;
    double error = 0;
    EVINET_NO_UNROLL
    for (int tile = tiles.first; tile < tiles.first + tiles.count && rows_in(tile) > 0; ++tile) {
      if (has_row(tile)) {
        forward(tile, [backwards, slopes = deltas()](int unit, Activated<T> activated) {
          if (backwards) slopes[unit] = activated.slope;
        });
        const auto row = likelihood(tile);
        error += row.error();
        if (backwards) backward([&](int k) { return row.slope(k); });
      } else if (backwards) {
        clear();
      }
      if (!backwards) continue;
      __syncthreads();
      EVINET_NO_UNROLL
      for (int link = this_thread(); link < links; link += kThreads) {
        out.gradient[link] += over_rows(space_.deltas, job_.links[link].to, space_.values, job_.links[link].from);
      }
      __syncthreads();
    }
    error = block_sum(sums(), error);
    if (this_thread() == 0) *out.error = error;
  }

  /// The dot product, over a tile's rows, of a unit of one tile and a unit of another.
  __device__ static T over_rows(const T* left_tile, int left_unit, const T* right_tile, int right_unit) {
    const T* left = left_tile + left_unit * kPitch;
    const T* right = right_tile + right_unit * kPitch;
    T even = 0;
    T odd = 0;
    EVINET_UNROLL_BY_4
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

/// Serves a request for the trial's error or for the gradient, over `tiles`.
template <class T, class Place = InShared>
__device__ void serve_pass(const Job& job, Need need, Run tiles, Sums out, Place place = {}) {
  const auto space = lay_out<PassSpace<T>>(shape_of_pass(job.shape, need), place);
  NetworkPass<T>(job, need == Need::trial_error ? job.trial_weights : job.weights, space).sum(need, tiles, out);
}

}  // namespace evinet::gpu
