#pragma once
#include <Eigen/Core>
#include <span>
#include <vector>

#include "rules/topology.hpp"

namespace evinet::reference {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// A network evaluated on a block of rows, and its derivatives there. Every matrix is rows by units.
class LayerGraph {
 public:
  /// One matrix for each layer.
  using ByLayer = std::vector<MatrixXd>;

  /// The topology and the weights must outlive the graph.
  LayerGraph(const Topology& topology, std::span<const double> weights, MatrixXd inputs);

  [[nodiscard]] const ByLayer& values() const { return values_; }
  [[nodiscard]] const MatrixXd& outputs() const { return values_.back(); }

  struct Backward {
    ByLayer by_value;  ///< The derivative of each row's function by each unit's value.
    ByLayer by_sum;    ///< The same by the unit's weighted sum.
  };

  /// Back-propagates, for each row, a function whose derivatives by the outputs are `seed`.
  [[nodiscard]] Backward backward(const MatrixXd& seed) const;
  /// The gradient of the sum over rows of that function.
  [[nodiscard]] VectorXd gradient(const Backward& backward) const;
  /// Each row's own gradient: rows by weights.
  [[nodiscard]] MatrixXd jacobian(const Backward& backward) const;

  /// Pearlmutter's R-operator: the derivative along a direction in weight space.
  struct Along {
    ByLayer sums;
    ByLayer values;
  };
  [[nodiscard]] Along along(const VectorXd& direction) const;
  /// The derivative of gradient(backward) along the direction, given that of the seed.
  [[nodiscard]] VectorXd gradient_along(const VectorXd& direction, const Along& along, const Backward& backward,
                                        const MatrixXd& seed_along) const;

 private:
  /// The connection `from` -> `to` within a flat vector, as a matrix [from][to].
  [[nodiscard]] Eigen::Map<const MatrixXd> block(const double* flat, int from, int to) const;
  [[nodiscard]] MatrixXd biases(const double* flat, int layer) const;
  void add_incoming(MatrixXd& sum, const double* flat, const ByLayer& values, int layer) const;
  void add_outgoing(MatrixXd& sum, const double* flat, const ByLayer& by_sum, int layer) const;
  /// The sum over rows of each source's value times each destination's derivative; biases are left zero.
  [[nodiscard]] VectorXd products(const ByLayer& values, const ByLayer& by_sum) const;
  [[nodiscard]] MatrixXd zeros(int layer) const;

  const Topology& topology_;
  const double* weights_;
  ByLayer values_, slopes_, bends_;
};

}  // namespace evinet::reference
