#include "batch/stages.hpp"

namespace evinet::gpu {
namespace {

/// cuBLAS may sum a whole product in order, and where rows repeat, as categories do, the roundings all lean one way.
/// Over thousands of rows in float they would outweigh the ridge that float_serves_evidence counts on.
constexpr int kRowsInAFloatProduct = 256;

/// The R-operator makes a pass for every weight, so a launch takes few rows.
int hessian_tiles(int size) { return std::clamp(2048 / size, 1, 8); }

/// The host must not run ahead of the GPU through a long table, or a stop would wait for all that it had queued.
void heed_stop(const Launch& launch, Run run, const Control& control) {
  if (run.first == 0) return;
  check(cudaStreamSynchronize(launch.stream), "a pass over rows");
  if (control.stopped()) throw Stopped{};
}

}  // namespace

template <class T>
void linearise(Batch& batch, const Launch& launch, const Control& control) {
  const int size = batch.size();
  T* jacobians = reinterpret_cast<T*>(batch.arrays().jacobians);
  T* products = batch.systems<T>().matrices;
  sum_gradient<T>(launch);
  for_each_run(batch.slabs(), batch.chunk(), [&](Run slabs) {
    heed_stop(launch, slabs, control);
    write_jacobian(launch, JacobianOf::residuals, slabs, jacobians);
    const int rows = slabs.count * kThreads;
    for_each_run(rows, std::is_same_v<T, float> ? kRowsInAFloatProduct : rows, [&](Run part) {
      const Matrices<T> jacobian{jacobians + part.first, rows, std::int64_t{rows} * size};
      batch.lane().algebra().multiply(jacobian.transpose(), jacobian, {products, size, batch.area()},
                                      {size, size, part.count}, slabs.first > 0 || part.first > 0, launch.chosen.count);
    });
  });
  keep_curvature<T>(launch, products);
}

void sum_hessian(Batch& batch, const Launch& launch, const Control& control) {
  sum_gradient<double>(launch);
  for_each_run(batch.tiles(), hessian_tiles(batch.size()), [&](Run tiles) {
    heed_stop(launch, tiles, control);
    add_hessian(launch, tiles, batch.hessian_stripes());
  });
}

void decompose_curvature(Batch& batch, const Launch& launch, bool with_vectors) {
  const Systems<double>& systems = batch.systems<double>();
  write_scaled_curvature(launch, systems.matrices);
  batch.lane().algebra().eigen(systems.matrices, batch.size(), with_vectors, systems.vectors, batch.arrays().info,
                               launch.chosen.count);
}

void assess(Batch& batch, const Launch& launch, bool floored) {
  const Batch::Arrays& arrays = batch.arrays();
  const Systems<double>& systems = arrays.doubles;
  Algebra& algebra = batch.lane().algebra();
  const int size = batch.size();
  const int count = launch.chosen.count;
  if (floored) {
    decompose_curvature(batch, launch, true);
    write_floored_roots(launch, systems.matrices, systems.vectors, arrays.info, arrays.inverses);
    const Matrices<double> roots{arrays.inverses, size, batch.area()};
    algebra.multiply(roots, roots.transpose(), {systems.matrices, size, batch.area()}, {size, size, size}, false,
                     count);
  }
  write_precision_matrix(launch, floored, systems.matrices, arrays.inverses);
  algebra.cholesky(systems.matrix_pointers, size, arrays.info, count);
  algebra.divide(systems.matrix_pointers, arrays.inverse_pointers, size, count);
  conclude_evidence(launch, systems.matrices, arrays.inverses, arrays.info);
}

template <class T>
void try_damped_step(Batch& batch, const Launch& launch) {
  const Systems<T>& systems = batch.systems<T>();
  Algebra& algebra = batch.lane().algebra();
  write_damped_system(launch, systems.matrices, systems.vectors);
  algebra.cholesky(systems.matrix_pointers, batch.size(), batch.arrays().info, launch.chosen.count);
  algebra.solve(systems.matrix_pointers, systems.vector_pointers, batch.size(), batch.arrays().solve_info,
                launch.chosen.count);
  try_steps<T>(launch, systems.vectors, batch.arrays().info);
}

template void linearise<float>(Batch&, const Launch&, const Control&);
template void linearise<double>(Batch&, const Launch&, const Control&);
template void try_damped_step<float>(Batch&, const Launch&);
template void try_damped_step<double>(Batch&, const Launch&);

}  // namespace evinet::gpu
