#include "batch/stages.hpp"

namespace evinet::gpu {
namespace {

/// cuBLAS may sum a whole product in order; see PlainProducts on what that does in float.
constexpr int kRowsInAFloatProduct = 256;

/// The R-operator makes a pass for every weight, so a launch takes few rows.
int hessian_tiles(int size) { return std::clamp(1024 / size, 1, 4); }

/// The host must not run ahead of the GPU through a long table, or a stop would wait for all that it had queued.
void heed_stop(Batch& batch, Run run, const Control& control) {
  if (run.first > 0) batch.queue().wait();
  if (batch.chunk_count() > 1 && control.stopped()) throw Stopped{};
}

/// `sum(Chunks)` queues the pass over some chunks.
template <class Sum>
void sum_in_chunks(Batch& batch, const Launch& launch, Need need, const Control& control, Sum sum) {
  for_each_run(batch.chunk_count(), batch.chunks_at_once(launch.chosen.count), [&](Run run) {
    heed_stop(batch, run, control);
    sum(batch.chunks(run));
    if (batch.chunk_count() > 1) add_chunks(launch, need, batch.chunks(run));
  });
}

void sum_pass(Batch& batch, const Launch& launch, Request request, const Control& control) {
  sum_in_chunks(batch, launch, request.need, control, [&](const Chunks& chunks) { sum_rows(launch, request, chunks); });
}

template <class T>
void multiply_jacobians(Batch& batch, const Launch& launch, const Control& control) {
  const int size = batch.size();
  T* jacobians = reinterpret_cast<T*>(batch.arrays().jacobians);
  T* products = batch.systems<T>().matrices;
  for_each_run(batch.slabs(), batch.slabs_at_once(), [&](Run slabs) {
    heed_stop(batch, slabs, control);
    write_jacobian(launch, JacobianOf::residuals, slabs, jacobians);
    const int rows = slabs.count * kThreads;
    for_each_run(rows, std::is_same_v<T, float> ? kRowsInAFloatProduct : rows, [&](Run part) {
      const Matrices<T> jacobian{jacobians + part.first, rows, std::int64_t{rows} * size};
      batch.queue().algebra().multiply(jacobian.transpose(), jacobian, {products, size, batch.area()},
                                       {size, size, part.count}, slabs.first > 0 || part.first > 0,
                                       launch.chosen.count);
    });
  });
  keep_curvature<T>(launch, products);
}

void linearise(Batch& batch, const Launch& launch, Request request, const Control& control) {
  const Route& route = batch.route();
  if (route.fused(request)) {
    return sum_in_chunks(batch, launch, request.need, control, [&](const Chunks& chunks) {
      sum_gram(launch, request.arithmetic, route.products(request.arithmetic), chunks);
    });
  }
  sum_pass(batch, launch, {Need::gradient, request.arithmetic}, control);
  (route.float_matrix(request) ? multiply_jacobians<float> : multiply_jacobians<double>)(batch, launch, control);
}

void sum_hessian(Batch& batch, const Launch& launch, const Control& control) {
  sum_pass(batch, launch, {Need::gradient, Arithmetic::precise}, control);
  for_each_run(launch.tiles, hessian_tiles(batch.size()), [&](Run tiles) {
    heed_stop(batch, tiles, control);
    add_hessian(launch, tiles, batch.hessian_stripes());
  });
}

void assess(Batch& batch, const Launch& launch, Request request) {
  const Batch::Arrays& arrays = batch.arrays();
  const Route& route = batch.route();
  if (route.fused(request)) {
    return (route.float_matrix(request) ? assess_in_blocks<float> : assess_in_blocks<double>)(launch, arrays.inverses);
  }
  const Systems<double>& systems = arrays.doubles;
  Algebra& algebra = batch.queue().algebra();
  const int size = batch.size();
  const int count = launch.chosen.count;
  if (route.floored()) {
    decompose_curvature(batch, launch, true);
    write_floored_roots(launch, systems.matrices, systems.vectors, arrays.info, arrays.inverses);
    const Matrices<double> roots{arrays.inverses, size, batch.area()};
    algebra.multiply(roots, roots.transpose(), {systems.matrices, size, batch.area()}, {size, size, size}, false,
                     count);
  }
  write_precision_matrix(launch, route.floored(), systems.matrices, arrays.inverses);
  algebra.cholesky(systems.matrix_pointers, size, arrays.info, count);
  algebra.divide(systems.matrix_pointers, arrays.inverse_pointers, size, count);
  keep_evidence(launch, systems.matrices, arrays.inverses, arrays.info);
}

template <class T>
void solve_steps(Batch& batch, const Launch& launch) {
  const Systems<T>& systems = batch.systems<T>();
  Algebra& algebra = batch.queue().algebra();
  write_damped_system(launch, systems.matrices, systems.vectors);
  algebra.cholesky(systems.matrix_pointers, batch.size(), batch.arrays().info, launch.chosen.count);
  algebra.solve(systems.matrix_pointers, systems.vector_pointers, batch.size(), batch.arrays().solve_info,
                launch.chosen.count);
  keep_steps<T>(launch, systems.vectors, batch.arrays().info);
}

}  // namespace

void serve(Batch& batch, const Launch& launch, Request request, const Control& control) {
  Queue& queue = batch.queue();
  switch (request.need) {
    case Need::trial_error:
    case Need::gradient:
      return queue.stage("pass", [&] { sum_pass(batch, launch, request, control); });
    case Need::gauss_newton:
      return queue.stage("gram", [&] { linearise(batch, launch, request, control); });
    case Need::hessian:
      return queue.stage("hessian", [&] { sum_hessian(batch, launch, control); });
    case Need::evidence:
      return queue.stage("evidence", [&] { assess(batch, launch, request); });
    case Need::step:
      return queue.stage("step", [&] {
        (batch.route().float_matrix(request) ? solve_steps<float> : solve_steps<double>)(batch, launch);
      });
    case Need::nothing:
      return;
  }
}

void decompose_curvature(Batch& batch, const Launch& launch, bool with_vectors) {
  const Systems<double>& systems = batch.systems<double>();
  write_scaled_curvature(launch, systems.matrices);
  batch.queue().algebra().eigen(systems.matrices, batch.size(), with_vectors, systems.vectors, batch.arrays().info,
                                launch.chosen.count);
}

}  // namespace evinet::gpu
