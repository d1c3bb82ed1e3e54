#pragma once
#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

#include "kernels/job.hpp"
#include "kernels/workspace.hpp"
#include "rules/chain_pass.hpp"
#include "rules/kernel.hpp"

// What the host can ask of the kernels. Each function queues its work on the launch's stream. T is float or double.
namespace evinet::gpu {

/// Some jobs of a batch. A block works on the job in one slot, and the arrays that the libraries read are indexed by
/// slot, so that they have no holes.
struct Chosen {
  Job* jobs = nullptr;
  const int* indices = nullptr;
  int count = 0;
  int size = 0;        ///< P: the order to which the batch pads the libraries' matrices.
  int first_slot = 0;  ///< That of block 0.

  [[nodiscard]] EVINET_HOST_DEVICE std::int64_t area() const { return std::int64_t{size} * size; }
};

/// What a GPU offers a launch.
struct Capacity {
  std::size_t shared_bytes = 0;  ///< For one block, at the most.
  int multiprocessors = 0;
};

struct Launch {
  cudaStream_t stream = nullptr;
  Capacity capacity;
  Chosen chosen;
  Shape largest;            ///< No job of the batch exceeds it in any size.
  int outputs = 0;          ///< Of every job.
  int tiles = 0;            ///< Likewise.
  char* scratch = nullptr;  ///< For each block of a kernel whose space does not fit in shared memory.
};

/// Consecutive chunks, tiles of rows, or slabs. A slab is one tile's rows of the Jacobian of one output: slab s is tile
/// s / outputs and output s % outputs.
struct Run {
  int first;
  int count;
};

/// A pass over a long table is cut into chunks, each summed by blocks of its own. The cut depends only on the rows, and
/// the chunks are added in order, so a result does not depend on how many are summed at once.
struct Chunks {
  Run run;
  int tiles_each;
  double* partials;     ///< A record for each slot and chunk of the run. Null if there is only one chunk.
  std::int64_t record;  ///< Entries in each: the error, the gradient and perhaps the curvature.
};

/// How the Gram kernel sums its products.
enum class Products : std::uint8_t { plain_float, plain_double, tensor_double };

// set_up.cu

/// Starts a kernel that does nothing. That fails if the plug-in holds no code that this GPU can run.
void try_a_kernel(cudaStream_t stream);
/// Sets each job's wiring and links, and draws its weights if it has none.
void set_up_jobs(const Launch& launch);

// passes.cu

/// Serves a request for the trial's error or for the gradient, over some chunks.
void sum_rows(const Launch& launch, Request request, const Chunks& chunks);
/// Adds the partial sums for `need` to the jobs' own, which chunk 0 starts afresh.
void add_chunks(const Launch& launch, Need need, const Chunks& chunks);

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

// gram.cu

/// Shared bytes that the Gram kernel needs.
[[nodiscard]] std::size_t gram_bytes(Shape shape, Arithmetic passes, Products products);
/// Sums the error, the gradient and the Gauss-Newton curvature over some chunks.
void sum_gram(const Launch& launch, Arithmetic passes, Products products, const Chunks& chunks);

// hessian.cu

/// Adds the exact Hessian over `tiles` to each job's curvature, which tile 0 starts afresh. `stripes` blocks share a
/// job.
void add_hessian(const Launch& launch, Run tiles, int stripes);

// solve.cu

/// What the solve kernel does without the host.
struct Services {
  Requests requests;
  bool float_algebra = false;  ///< Whether a request that allows float is factorised in float.

  [[nodiscard]] EVINET_HOST_DEVICE bool in_float(Request request) const {
    const bool factorises = request.need == Need::evidence || request.need == Need::step;
    return request.arithmetic == Arithmetic::single && (float_algebra || !factorises);
  }
};
/// Moves each job's course on, until it asks for something outside `services` or has had its share of a launch. Any
/// other request must have been served. Writes each job's next request at its index in `requests`.
void steer_jobs(const Launch& launch, Services services, Request* requests);
/// Sets each job's evidence from its curvature. Writes the P by P matrix M of Evaluation::posterior for each slot,
/// unless `posteriors` is null.
template <class T>
void assess_in_blocks(const Launch& launch, double* posteriors);

// systems.cu

/// Makes each slot's matrix its job's Gauss-Newton curvature.
template <class T>
void keep_curvature(const Launch& launch, const T* products);
/// Writes each slot's damped matrix and right-hand side.
template <class T>
void write_damped_system(const Launch& launch, T* matrices, T* vectors);
/// Makes each slot's solution its job's direction. `info` is the factorisation's.
template <class T>
void keep_steps(const Launch& launch, const T* steps, const int* info);
/// Writes beta C for each slot. A C that is not finite is written as zero, and makes the job's error infinite.
void write_scaled_curvature(const Launch& launch, double* matrices);
/// Writes roots R with R R^T = beta C, its eigenvalues raised to the job's floor. `info` is the eigensolver's.
void write_floored_roots(const Launch& launch, const double* vectors, const double* values, const int* info,
                         double* roots);
/// Writes A, from the job's curvature or, if `floored`, from the beta C that `matrices` holds; and identities.
void write_precision_matrix(const Launch& launch, bool floored, double* matrices, double* identities);
/// Sets each job's evidence from L and L^-1, where A = L L^T.
void keep_evidence(const Launch& launch, const double* factors, const double* inverses, const int* info);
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

// chains.cu

struct DeviceChain {
  Chain<float> chain;
  float* outputs = nullptr;  ///< For a tile of rows.
};
/// Takes those steps of each chain's leg, as far as it has them.
void run_chains(cudaStream_t stream, const DeviceChain* chains, int count, Run steps);

// covariance.cu

/// Kernel jobs of one size; see KernelResult. Each array holds one job's part after another's.
struct Covariances {
  int count = 0;
  int rows = 0;
  int slopes = 0;
  KernelSystem* systems = nullptr;
  double* matrices = nullptr;  ///< C, then its factor L, then C^-1.
  double* inverses = nullptr;  ///< An identity, then M = L^-1.
  double* weights = nullptr;
  double* pivots = nullptr;     ///< The diagonal of M.
  double* diagonals = nullptr;  ///< That of C^-1.
  double* columns = nullptr;    ///< [V y].
  double* traces = nullptr;     ///< Laid out likewise: each row's part of each trace.

  [[nodiscard]] EVINET_HOST_DEVICE std::int64_t area() const { return std::int64_t{rows} * rows; }
  [[nodiscard]] EVINET_HOST_DEVICE std::int64_t column_area() const { return std::int64_t{rows} * (slopes + 1); }
};
void write_covariances(cudaStream_t stream, const Covariances& batch);
void write_slopes(cudaStream_t stream, const Covariances& batch);
void write_diagonals(cudaStream_t stream, const Covariances& batch);

}  // namespace evinet::gpu
