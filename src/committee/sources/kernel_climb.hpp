#pragma once
#include <algorithm>
#include <limits>
#include <span>
#include <vector>

#include "run/run.hpp"

// Finds the most probable parameters of kernels, in the order that rules/kernel.hpp gives them.
namespace evinet {

struct KernelForm {
  Profile profile = Profile::gaussian;
  enum class Factors : std::uint8_t { one, each_input } factors = Factors::one;
};

/// The kernels of one form, as a function of their parameters, and a normal prior on those.
class KernelSpace {
 public:
  /// Neighbouring features with the same entry of `columns` are one input. There must be a feature. `exact` allows no
  /// noise.
  KernelSpace(KernelForm form, const Matrix& inputs, std::span<const int> columns, bool exact);

  /// `job` with the kernel, the noise and the group variance at `parameters`.
  [[nodiscard]] KernelJob place(KernelJob job, std::span<const double> parameters) const;

  [[nodiscard]] int noise_parameter() const { return unit_.view().noise_parameter(); }

  /// False if it should pass through the rows, but leans on the jitter as if that were noise.
  [[nodiscard]] bool allows(const KernelResult& result) const;
  /// Towards kernels that are easier to factorise.
  void shorten_lengths(std::span<double> parameters) const;

  std::vector<double> mean;
  Matrix precision;

 private:
  Kernel unit_;  // At parameters of zero.
  bool exact_;
};

struct KernelClimb {
  KernelSpace space;
  KernelJob job;                   ///< Gives the rows.
  std::vector<double> parameters;  ///< Where to start, and then the best so far.
  /// Of the job's targets, with the kernel's variance integrated out exactly and the parameters by Laplace's method.
  /// Minus infinity if no factorisation succeeded.
  double log_evidence = -std::numeric_limits<double>::infinity();
  KernelResult result;  ///< At the parameters.
  Matrix root;          ///< R, upper triangular, where R R^T is their posterior covariance.

  /// Of the parameters `at`, less a constant, given the result of their job. Minus infinity if that failed.
  [[nodiscard]] double log_posterior(std::span<const double> at, const KernelResult& there) const;
};

/// The likeliest variance of the kernel of a job, y^T C^-1 y over its rows. Positive even for a constant target.
[[nodiscard]] inline double kernel_variance(const KernelResult& result) {
  return std::max(result.products.values.back() / std::ssize(result.weights), kJitter);
}

/// Takes all the climbs uphill together, with at most `budget` factorisations each, or until the run stops.
void climb_kernels(Run& run, std::span<KernelClimb* const> climbs, int budget);

}  // namespace evinet
