#pragma once
#include <Eigen/Core>
#include <memory>
#include <vector>

#include "family/mixer.hpp"

// A committee as a posterior over functions. Each member is a Gaussian process under a warp. Its mean and variance at
// a row are those that `predict` mixes, and its tangents say how rows move together.
namespace evinet {

struct Gaussian {
  double mean = 0;
  double sd = 0;
};

/// A rising map from a Gaussian value to a target's mean: the identity, the logistic, or an exponential that nears
/// `limit` from above (side 1) or from below (side -1).
struct Warp {
  LinkKind link = LinkKind::identity;
  double limit = 0;
  double side = 1;

  [[nodiscard]] double value(double latent) const;
  /// Infinite beyond the warp's reach.
  [[nodiscard]] double latent(double value) const;
  /// Of `value` by `latent`.
  [[nodiscard]] double slope(double value) const;
  /// The Gaussian that it maps to those moments.
  [[nodiscard]] Gaussian matching(Gaussian moments) const;
};

/// How one output of one member errs jointly on some rows, in any units; see MemberRows::tangents.
struct Doubt {
  Eigen::MatrixXd tangents;
  Eigen::ArrayXd variance;
  const Kernel* kernel = nullptr;
  Matrix stretched_rows;  ///< For the kernel.

  /// Its rows by the other's.
  [[nodiscard]] Eigen::MatrixXd covariance(const Doubt& other) const;
  /// The kernel's part of that.
  [[nodiscard]] Eigen::MatrixXd prior(const Doubt& other) const;
  [[nodiscard]] Doubt select(const std::vector<int>& rows) const;
  /// What takes each row's error to one with that sd.
  [[nodiscard]] Eigen::ArrayXd gains(const Eigen::ArrayXd& sd) const;
};

/// The covariance of some rows as L L^T, by Cholesky's method with pivots. Rows that the others settle add no column.
struct DoubtRoot {
  /// Stops after `most` pivots.
  DoubtRoot(const Doubt& doubt, int most);

  Eigen::MatrixXd lower;     ///< L.
  Eigen::MatrixXd triangle;  ///< The pivots' rows of it.
  Doubt pivots;
};

/// One output of one member on some rows.
struct Belief {
  double share = 0;
  Warp warp;
  Eigen::ArrayXd mean, sd;        ///< Of the target's mean.
  Eigen::ArrayXd centre, spread;  ///< Of the Gaussian under the warp.
  std::shared_ptr<const Doubt> doubt;

  /// Sets the Gaussian from the mean, and that part of the sd.
  void match(double part);
};

/// For numbers. Any number of threads may use one.
class Posterior {
 public:
  /// The encoding and the predictors' committee must outlive it.
  Posterior(const Encoding& encoding, Predictors predictors);

  /// For each output, a belief for each member.
  [[nodiscard]] std::vector<std::vector<Belief>> at(const QueryRows& query) const;

  [[nodiscard]] const Mixer& mixer() const { return mixer_; }

 private:
  const Encoding& encoding_;
  Predictors predictors_;
  Mixer mixer_;
  /// Most networks keep no posterior, and the variance of one that does is scaled up to stand for them. Here that one
  /// lends them its doubt again, which leaves the mixture's variance as it is.
  std::vector<int> lenders_;
  std::vector<double> kept_parts_;  ///< Of each lender's variance, for each of those who share it.
};

[[nodiscard]] Eigen::ArrayXd mean_of(std::span<const Belief> members);

/// Says so if the members know nothing of their own uncertainty.
void warn_without_posterior(const Predictors& predictors, std::vector<std::string>& warnings);

}  // namespace evinet
