#pragma once
#include <Eigen/Core>
#include <vector>

namespace evinet {

/// The losses that would improve on some runs: those below a reference point that no run is as low as in every goal.
/// They are cut into boxes. With one goal there is one, which reaches up to the least loss.
struct OpenBoxes {
  /// `losses` has a column for each run. If there would be too many boxes, the later runs are left out.
  OpenBoxes(const Eigen::MatrixXd& losses, const Eigen::VectorXd& reference);

  static constexpr int kUnbounded = -1;
  struct Side {
    int low, high;  ///< Places in the goal's `edges`.
  };

  std::vector<std::vector<double>> edges;  ///< For each goal.
  std::vector<Side> sides;                 ///< Box after box, one for each goal.
};

/// The columns that no other is as low as in every row, and lower in one.
[[nodiscard]] std::vector<int> undominated(const Eigen::MatrixXd& losses);

}  // namespace evinet
