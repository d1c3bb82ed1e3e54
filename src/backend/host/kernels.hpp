#pragma once
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "backend/backend.hpp"
#include "rules/course.hpp"

// The reference and cpu back ends share every algorithm in this folder. They differ only in their Kernels.
namespace evinet::host {

/// Passes go over one chunk of at most this many rows at a time.
constexpr int kChunkRows = 3072;

/// The rows in each chunk but the last. A larger network has shorter chunks, which more threads can share.
[[nodiscard]] int chunk_rows(const Topology& topology);

struct RowRange {
  int begin = 0;
  int end = 0;
  bool operator==(const RowRange&) const = default;
  [[nodiscard]] int size() const { return end - begin; }
};

/// What a pass sums over rows. Each includes the error, and each curvature the gradient.
enum class Pass { error, gradient, gauss_newton, hessian };

struct Sums {
  double error = 0;
  std::vector<double> gradient;
  Matrix curvature;              ///< Only the lower triangle is read or written.
  std::vector<double> unsorted;  ///< Where kernels may keep the curvature, in their own order, until the last chunk.
};

/// Where a chunk stands among those of its pass.
struct Turn {
  bool first = true;
  bool last = true;
};

/// The inverse of a matrix B = L L^T.
struct Inverse {
  double log_det = 0;            ///< Of B.
  std::vector<double> diagonal;  ///< Of B^-1.
  std::vector<double> factor;    ///< L^-1, packed by rows, if asked for.
};

struct UnitDerivatives {
  UnitFactors factors;
  std::vector<double> s_by_theta;
  std::vector<double> q_by_theta;
};

/// One thread's passes over rows and its linear algebra, with their scratch memory. Kernels know nothing of priors or
/// held weights.
class Kernels {
 public:
  Kernels() = default;
  Kernels(const Kernels&) = delete;
  Kernels& operator=(const Kernels&) = delete;
  virtual ~Kernels() = default;

  /// Sets what the passes work on. Both must outlive them.
  virtual void bind(const DataView& data, const Topology& topology) = 0;

  /// Sums a pass over `rows`, and keeps the result for add_sums.
  virtual void sum(Pass pass, Arithmetic arithmetic, std::span<const double> weights, RowRange rows) = 0;
  /// Before the first addition, the error and the gradient of `total` are zero, but its curvature is anything.
  virtual void add_sums(Sums& total, Turn turn) = 0;

  /// Fills `rows` of those of the outputs, units, variance and tangents that `result` has room for. With no
  /// posterior, the tangents are the Jacobian.
  virtual void predict(std::span<const double> weights, std::span<const double> posterior, RowRange rows,
                       Evaluation& result) = 0;

  /// Overwrites `vector` with (lower + diag(ridge))^-1 vector. False if that matrix is not positive definite.
  virtual bool solve(Arithmetic arithmetic, const Matrix& lower, std::span<const double> ridge,
                     std::span<double> vector) = 0;
  /// Inverts lower + diag(ridge). False if it is not positive definite.
  virtual bool invert(Arithmetic arithmetic, const Matrix& lower, std::span<const double> ridge, bool with_factor,
                      Inverse& inverse) = 0;

  virtual UnitDerivatives unit_derivatives(const UnitProblem& problem, Activation activation,
                                           std::span<const double> theta) = 0;

  virtual KernelResult factorise_kernel(const KernelJob& job, const Control& control) = 0;

  /// Takes the steps of the chain's leg. False if it is stopped.
  virtual bool run_chain(const Chain<double>& chain, const Control& control) = 0;
};

using KernelsFactory = std::function<std::unique_ptr<Kernels>()>;

/// A back end that runs jobs side by side on `threads` threads or, when jobs are few and long, shares out their rows.
[[nodiscard]] std::unique_ptr<Backend> make_host_backend(std::string_view name, int threads,
                                                         const KernelsFactory& make_kernels);

}  // namespace evinet::host
