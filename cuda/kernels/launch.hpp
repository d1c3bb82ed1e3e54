#pragma once
#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

#include "kernels/job.hpp"
#include "kernels/workspace.hpp"

// What the host can ask of the kernels. Each function queues its work on the launch's stream. T is float or double.
namespace evinet::gpu {

/// Some jobs of a batch. Block x works on the job in slot x, and the arrays that the libraries read are indexed by
/// slot, so that they have no holes.
struct Chosen {
  Job* jobs = nullptr;
  const int* indices = nullptr;
  int count = 0;
  int size = 0;  ///< P: the order to which the batch pads its matrices.

  [[nodiscard]] EVINET_HOST_DEVICE Job& job(int slot) const { return jobs[indices[slot]]; }
  [[nodiscard]] EVINET_HOST_DEVICE std::int64_t area() const { return std::int64_t{size} * size; }
};

struct Launch {
  cudaStream_t stream = nullptr;
  Chosen chosen;
  Shape largest;            ///< No job of the batch exceeds it in any size.
  char* scratch = nullptr;  ///< Room::scratch_bytes for each block of the launch.
};

/// Consecutive tiles of rows, or slabs. A slab is one tile's rows of the Jacobian of one output: slab s is tile
/// s / outputs and output s % outputs.
struct Run {
  int first;
  int count;
};

// selection.cu

/// What a job waits for.
enum class Need : std::uint8_t {
  anything,
  float_curvature,
  double_curvature,
  evidence,
  float_trial,
  double_trial,
  step
};

/// Bytes of device memory that choose_jobs needs.
[[nodiscard]] std::size_t selection_bytes(int job_count);
/// Writes the ascending indices of the jobs that have `need`, and returns how many there are. It waits for the stream.
[[nodiscard]] int choose_jobs(cudaStream_t stream, const Job* jobs, int job_count, Need need, int* indices,
                              char* temporary);
/// Sorts `keys`, which are on the host, and `values` with them, keeping ties in order.
void sort_by_key(std::uint64_t* keys, int* values, int count);

// passes.cu

/// Sets each job's data_error and gradient.
template <class T>
void sum_gradient(const Launch& launch);

enum class JacobianOf : std::uint8_t {
  residuals,  ///< J^T J is the Gauss-Newton curvature.
  contrasts,  ///< The gradients whose posterior variance is reported.
};
/// Writes, for each slot, a matrix of slabs.count * kThreads rows and P columns, with zeros in the padding.
template <class T>
void write_jacobian(const Launch& launch, JacobianOf kind, Run slabs, T* jacobians);

/// Writes, for each slot, a matrix of tiles.count * kThreads rows and `columns` columns. Its first columns take the
/// values of the job's last units, as many as there are of either.
void write_units(const Launch& launch, Run tiles, int columns, double* values);

// hessian.cu

/// Adds the exact Hessian over `tiles` to each job's curvature, which tile 0 starts afresh. `stripes` blocks share a
/// job.
void add_hessian(const Launch& launch, Run tiles, int stripes);

// conjugate_gradient.cu

/// Takes steps until a job needs the evidence, but at most `steps`.
void take_conjugate_steps(const Launch& launch, int steps);

// damped_step.cu

/// Makes each slot's matrix its job's Gauss-Newton curvature.
template <class T>
void keep_curvature(const Launch& launch, const T* products);
/// Sets each job's first damping, and if `float_allowed` the arithmetic that its stiffness requires.
void review_curvature(const Launch& launch, bool float_allowed);
/// Writes each slot's damped matrix and right-hand side.
template <class T>
void write_damped_system(const Launch& launch, T* matrices, T* vectors);
/// Accepts or rejects each slot's solved step. `info` is the factorisation's.
template <class T>
void try_steps(const Launch& launch, const T* steps, const int* info);

// evidence.cu

/// Writes beta C for each slot. A C that is not finite is written as zero, and makes the job's error infinite.
void write_scaled_curvature(const Launch& launch, double* matrices);
/// Writes roots R with R R^T = beta C, its eigenvalues raised to the job's floor. `info` is the eigensolver's.
void write_floored_roots(const Launch& launch, const double* vectors, const double* values, const int* info,
                         double* roots);
/// Writes A, from the job's curvature or, if `floored`, from the beta C that `matrices` holds; and identities.
void write_precision_matrix(const Launch& launch, bool floored, double* matrices, double* identities);
/// Sets each job's evidence and shares from L and L^-1, and then ends its course or re-estimates its precisions.
void conclude_evidence(const Launch& launch, const double* factors, const double* inverses, const int* info);
/// Writes the squared length of each row of each slot's `rows` by P matrix. `rows` is a multiple of kThreads.
void write_row_norms(const Launch& launch, const double* matrices, int rows, double* norms);

// units.cu

/// Candidate units of one problem. Matrices have a column for each candidate.
struct Candidates {
  int count = 0;
  int rows = 0;
  int input_count = 0;
  DeviceMatrix inputs;
  const double* precision = nullptr;
  const double* residual = nullptr;
  Activation* activations = nullptr;
  double* thetas = nullptr;  ///< input_count + 1 rows.
  double* values = nullptr;  ///< h.
  double* slopes = nullptr;
  double* imitated = nullptr;  ///< basis basis^T h; null if there is no basis.
  /// For each candidate, input_count + 2 pairs: the derivatives of s and q by each entry of theta, and then s and q.
  double* sums = nullptr;
};
void activate_candidates(cudaStream_t stream, const Candidates& candidates);
void sum_candidates(cudaStream_t stream, const Candidates& candidates);

}  // namespace evinet::gpu
