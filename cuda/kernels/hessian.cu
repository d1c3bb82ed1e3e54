#include "kernels/network.cuh"

// The exact Hessian, a column at a time, by Pearlmutter's R-operator: R{x} is the derivative of x along a direction in
// weight space, and R{gradient} is the Hessian times that direction.
namespace evinet::gpu {
namespace {

/// One thread's row on its way through the R-operator. With z a unit's sum and b the error's derivative by its value,
///
///   R{value} = slope R{z},   R{delta} = slope R{b} + bend b R{z}.
class RowAlong {
 public:
  __device__ RowAlong(const Job& job, const NetworkPass<double>& pass, const HessianSpace& space)
      : job_(job),
        pass_(pass),
        values_along_(own_row(space.values_along)),
        deltas_along_(own_row(space.deltas_along)),
        slopes_(own_row(space.slopes)),
        bends_(own_row(space.bends)) {}

  /// The plain passes, which every direction shares.
  __device__ void start_tile(int tile) const {
    if (!pass_.has_row(tile)) {
      for (int unit = 0; unit < job_.shape.computed_units; ++unit) values_along_[unit] = deltas_along_[unit] = 0;
      return pass_.clear();
    }
    pass_.forward(tile, [&](int unit, Activated<double> activated) {
      slopes_[unit] = activated.slope;
      bends_[unit] = activated.bend;
    });
    const auto take = [&](int unit, double by_value) {
      pass_.deltas()[unit] = slopes_[unit] * by_value;
      bends_[unit] *= by_value;
    };
    const auto row = pass_.likelihood(tile);
    for (int k = 0; k < row.count; ++k) take(first_output() + k, row.slope(k));
    pass_.send_back(pass_.deltas(), take);
  }

  /// R{values} and R{deltas} along one link.
  __device__ void follow(int tile, Link direction) const {
    if (!pass_.has_row(tile)) return;
    for (int unit = 0; unit < job_.shape.computed_units; ++unit) values_along_[unit] = 0;
    values_along_[direction.to] = pass_.values()[direction.from];
    for (int layer = 1; layer <= pass_.last_layer(); ++layer) {
      const int first = pass_.first_computed(layer);
      if (first > direction.to) pass_.add_from_sources(layer, 1, values_along_, values_along_.from(first));
      for (int unit = first, end = first + pass_.units(layer); unit < end; ++unit) {
        deltas_along_[unit] = bends_[unit] * values_along_[unit];
        values_along_[unit] *= slopes_[unit];
      }
    }

    const auto row = pass_.likelihood(tile);
    const int first = first_output();
    for (int k = 0; k < row.count; ++k) {
      double sum = 0;
      for (int c = 0; c < row.count; ++c) sum += row.curvature(c, k) * values_along_[first + c];
      deltas_along_[first + k] += slopes_[first + k] * sum;
    }
    const int source = direction.from - pass_.units(0);
    pass_.send_back(deltas_along_, [&](int unit, double sum) {
      deltas_along_[unit] += slopes_[unit] * (unit == source ? sum + pass_.deltas()[direction.to] : sum);
    });
  }

 private:
  [[nodiscard]] __device__ int first_output() const { return pass_.first_computed(pass_.last_layer()); }

  const Job& job_;
  const NetworkPass<double>& pass_;
  TileRow<double> values_along_, deltas_along_, slopes_, bends_;
};

/// Mapping: the stripes of a job take turns with its columns. For each tile and column, thread t first takes row t, and
///          then entries t, t + kThreads, ... of the column, summed over the tile's rows.
/// Order:   an entry belongs to one thread, which adds the tiles in order, so the number of stripes changes nothing.
template <class Place>
__global__ void __launch_bounds__(kThreads, kOneBlock) hessian_kernel(Chosen chosen, Place place, Run tiles) {
  const Job& job = this_job(chosen);
  const auto space = lay_out<HessianSpace>(job.shape, place);
  const NetworkPass<double> pass(job, job.weights, space.pass);
  const RowAlong row(job, pass, space);
  if (tiles.first == 0) for_own_entries(job.shape.order(), [&](int, int, int offset) { job.curvature[offset] = 0; });
  if (this_stripe() >= job.shape.links) return;

  for (int tile = tiles.first; tile < tiles.first + tiles.count; ++tile) {
    row.start_tile(tile);
    for (int column = this_stripe(); column < job.shape.links; column += stripe_count()) {
      row.follow(tile, job.links[column]);
      __syncthreads();
      for (int entry = this_thread(); entry < job.shape.links; entry += kThreads) {
        const Link link = job.links[entry];
        double sum = NetworkPass<double>::over_rows(space.deltas_along, link.to, space.pass.values, link.from);
        const int source = link.from - pass.units(0);
        if (source >= 0 && source < job.shape.computed_units) {
          sum += NetworkPass<double>::over_rows(space.pass.deltas, link.to, space.values_along, source);
        }
        job.curvature[column * job.shape.order() + entry] += sum;
      }
      __syncthreads();
    }
  }
}

}  // namespace

void add_hessian(const Launch& launch, Run tiles, int stripes) {
  const double work = ceil_div(launch.largest.links, stripes) * pass_work(launch, tiles.count);
  start_where_it_fits([](auto place) { return hessian_kernel<decltype(place)>; }, launch,
                      {stripes, work, bytes_for<HessianSpace>(launch.largest)}, tiles);
}

}  // namespace evinet::gpu
