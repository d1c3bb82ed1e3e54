#include "kernels/network.cuh"
#include "kernels/products.cuh"

// The Gram matrix of [J r], where r is the residual of rules/likelihood.hpp. Its last row is the gradient and the rest
// the Gauss-Newton curvature. J exists only a few rows at a time, in shared memory.
namespace evinet::gpu {
namespace {

/// The links, the residual, and zeros.
__device__ void list_columns(const Job& job, Factors* columns) {
  const Shape shape = job.shape;
  for (int column = this_thread(); column < shape.order(); column += kThreads) {
    const int to = column < shape.links ? job.links[column].to : shape.computed_units + (column > shape.links ? 1 : 0);
    const int from = column < shape.links ? job.links[column].from : shape.units;
    columns[column] = {to * kPitch, from * kPitch};
  }
}

/// Leaves the factors of this thread's row of a slab in its tiles, and returns the row's error.
template <class T>
__device__ T pass_row(const NetworkPass<T>& pass, int tile, int output, T& residual) {
  if (!pass.has_row(tile)) {
    pass.clear();
    return residual = 0;
  }
  pass.forward_with_slopes(tile);
  const auto row = pass.likelihood(tile);
  residual = row.residual(output);
  pass.backward([&](int k) { return row.curvature_root(output, k); });
  return output == 0 ? row.error() : T(0);
}

/// Fills the tile of J from the pass's rows `first` and up. Warps take turns with the strips, and a lane takes a row.
template <class T, class S>
__device__ void form_rows(const GramSpace<T, S>& space, int strips, int first) {
  const int row = this_thread() % kWarp;
  const T* deltas = space.pass.deltas + first + row;
  const T* values = space.pass.values + first + row;
  EVINET_NO_UNROLL
  for (int strip = this_thread() / kWarp; strip < strips; strip += kThreads / kWarp) {
    StripRow<S> entries;
    EVINET_UNROLL
    for (int column = 0; column < kStrip; ++column) {
      const Factors factors = space.columns[strip * kStrip + column];
      entries.at[column] = deltas[factors.delta] * values[factors.value];
    }
    *reinterpret_cast<StripRow<S>*>(space.jacobian.at(strip, row)) = entries;
  }
}

/// The first crew writes its sums, and the others add theirs in turn.
template <class Sum>
__device__ void write_sums(const Sum& products, int crews, Shape shape, Sums out) {
  const auto give = [&](int crew, auto put) {
    products.give(crew, [&](int row, int column, double sum) {
      if (column < 0 || column > row || column >= shape.links || row > shape.links) return;
      put(row == shape.links ? out.gradient + column : out.curvature + column * shape.order() + row, sum);
    });
  };
  give(0, [](double* entry, double sum) { *entry = sum; });
  // A loop that nvcc did not unroll would have it work out every address beforehand, and run out of registers.
  EVINET_UNROLL
  for (int crew = 1; crew < Deal::kMostCrews; ++crew) {
    if (crew >= crews) return;
    __syncthreads();
    give(crew, [](double* entry, double sum) { add_without_waiting(entry, sum); });
  }
}

/// Mapping: one block for each job, chunk and part of the triangle. For each slab, thread t first takes row t through
///          the network in T. Then, 32 rows at a time, all form J and add its products.
/// Global:  reads the data, and writes each sum once for each crew.
/// Shared:  a GramSpace, which must fit.
/// Order:   fixed by the job's links and rows.
template <class T, class Sum>
__global__ void __launch_bounds__(kThreads, kOneBlock) gram_kernel(Chosen chosen, Chunks chunks) {
  using Tile = JacobianTile<typename Sum::Sum>;
  const Job& job = this_job(chosen);
  const int strips = job.shape.strips();
  const int place = this_stripe() % chunks.run.count;
  const int part = this_stripe() / chunks.run.count;
  if (part >= Sum::deal(strips).parts) return;

  const auto space = lay_out<GramSpace<T, typename Sum::Sum>>(job.shape);
  const NetworkPass<T> pass(job, job.weights, space.pass);
  list_columns(job, space.columns);
  const TileRow<T> extras = pass.deltas().from(job.shape.computed_units);
  extras[1] = 0;

  Sum products(strips, part);
  double error = 0;
  const int first_tile = (chunks.run.first + place) * chunks.tiles_each;
  for (int tile = first_tile; tile < first_tile + chunks.tiles_each && pass.rows_in(tile) > 0; ++tile) {
    for (int output = 0; output < job.topology.outputs(); ++output) {
      error += pass_row(pass, tile, output, extras[0]);
      for (int first = 0, rows = pass.rows_in(tile); first < rows; first += Tile::kRows) {
        __syncthreads();
        form_rows(space, strips, first);
        __syncthreads();
        products.add(space.jacobian, smaller(rows - first, int{Tile::kRows}));
      }
    }
  }

  const Sums out = sums_of_chunk(chosen, chunks, place, Need::gauss_newton);
  write_sums(products, Sum::deal(strips).crews, job.shape, out);
  error = block_sum(pass.sums(), error);
  if (part == 0 && this_thread() == 0) *out.error = error;
}

template <class T, class Sum>
struct GramKernel {
  static std::size_t bytes(Shape shape) { return bytes_for<GramSpace<T, typename Sum::Sum>>(shape); }

  static void run(const Launch& launch, const Chunks& chunks) {
    const int parts = Sum::deal(launch.largest.strips()).parts;
    const int slabs = chunks.tiles_each * launch.outputs;
    const double products = square<double>(launch.largest.order()) / 2 / parts * slabs * kThreads;
    start(gram_kernel<T, Sum>, launch,
          {chunks.run.count * parts, products + pass_work(launch, slabs), bytes(launch.largest)}, chunks);
  }
};

/// Passes in double are always summed in double.
template <class Visit>
auto with_gram_kernel(Arithmetic passes, Products products, Visit visit) {
  const bool tensor = products == Products::tensor_double;
  if (passes == Arithmetic::precise) {
    return tensor ? visit(GramKernel<double, TensorProducts>{}) : visit(GramKernel<double, PlainProducts<double>>{});
  }
  if (products == Products::plain_float) return visit(GramKernel<float, PlainProducts<float>>{});
  return tensor ? visit(GramKernel<float, TensorProducts>{}) : visit(GramKernel<float, PlainProducts<double>>{});
}

}  // namespace

std::size_t gram_bytes(Shape shape, Arithmetic passes, Products products) {
  return with_gram_kernel(passes, products, [&](auto kernel) { return kernel.bytes(shape); });
}

void sum_gram(const Launch& launch, Arithmetic passes, Products products, const Chunks& chunks) {
  with_gram_kernel(passes, products, [&](auto kernel) { kernel.run(launch, chunks); });
}

}  // namespace evinet::gpu
