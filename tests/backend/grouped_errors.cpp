// DataView::group_ratios and DataView::counted, which only the host's back ends honour.
#include <Eigen/Cholesky>

#include "backend/backends.hpp"
#include "network/topology.hpp"
#include "support/problems.hpp"

namespace evinet::testing {
namespace {

/// Groups of unequal sizes whose rows are scattered, with uneven weights and some missing values. Generalised least
/// squares has E_D = r^T V^-1 r / 2 over the values present, where V = diag(1 / weight) + ratio [same group].
class GroupedErrors : public BackendTest {
 protected:
  void make_problem(int rows, std::vector<double> ratios) {
    const int outputs = static_cast<int>(ratios.size());
    constexpr int kUnusedRows = 3;
    Random random(17);
    data = smooth_data(rows + kUnusedRows, 2, outputs, Likelihood::gaussian, random);
    std::vector<int> groups = {0};
    for (int count = 1; groups.size() < data.rows;) {
      groups.push_back(groups.size() < rows && random.uniform() < 0.2 ? count++
                                                                      : static_cast<int>(random.uniform() * count));
    }
    Matrix weights(data.rows, outputs);
    for (double& weight : weights.values) weight = random.uniform() < 0.1 ? 0 : 0.2 + 2 * random.uniform();
    data.rows = rows;
    data.noise_weights = std::make_shared<Matrix>(std::move(weights));
    data.groups = std::make_shared<std::vector<int>>(std::move(groups));
    data.group_ratios = std::move(ratios);
    const Layer hidden{2, Activation::tanh};
    network = {.topology = perceptron(2, {&hidden, 1}, outputs), .precisions = {{0.5}}, .beta = 7};
    network.weights = random_weights(network, 3, 1);
  }

  /// The residuals r, multiplied by the inverse of V's Cholesky factor.
  Eigen::VectorXd whitened(const Network& at) {
    const Matrix outputs =
        reference->evaluate_one({{.inputs = data.inputs, .rows = data.rows}, &at, {.outputs = true}}).outputs;
    std::vector<double> all;
    for (int k = 0; k < outputs.cols; ++k) {
      // Rows of different groups are independent, so V is taken one block at a time.
      std::vector<std::vector<int>> blocks(data.rows);
      for (int row = 0; row < data.rows; ++row) {
        if ((*data.noise_weights)(row, k) > 0) blocks[(*data.groups)[row]].push_back(row);
      }
      std::erase(blocks, std::vector<int>{});
      for (const std::vector<int>& rows : blocks) {
        const auto size = std::ssize(rows);
        Eigen::MatrixXd covariance = Eigen::MatrixXd::Constant(size, size, data.group_ratios[k]);
        Eigen::VectorXd residual(size);
        for (int place = 0; place < size; ++place) {
          covariance(place, place) += 1 / (*data.noise_weights)(rows[place], k);
          residual[place] = (*data.targets)(rows[place], k) - outputs(rows[place], k);
        }
        covariance.llt().matrixL().solveInPlace(residual);
        all.insert(all.end(), residual.begin(), residual.end());
      }
    }
    return Eigen::VectorXd::Map(all.data(), std::ssize(all));
  }

  void expect_generalised_least_squares() {
    constexpr double kStep = 1e-5;
    const Eigen::VectorXd residual = whitened(network);
    const auto size = std::ssize(network.weights);
    Eigen::MatrixXd jacobian(residual.size(), size);
    std::vector<double> gradient;
    for (int index = 0; index < size; ++index) {
      Network moved = network;
      moved.weights[index] += kStep;
      const Eigen::VectorXd above = whitened(moved);
      moved.weights[index] -= 2 * kStep;
      const Eigen::VectorXd below = whitened(moved);
      jacobian.col(index) = (above - below) / (2 * kStep);
      gradient.push_back((above.squaredNorm() - below.squaredNorm()) / (4 * kStep));
    }
    const Eigen::MatrixXd curvature = jacobian.transpose() * jacobian;

    const Evaluation actual = backend->evaluate_one({data, &network, {.gradient = true, .curvature = true}});
    EXPECT_NEAR(actual.data_error / (residual.squaredNorm() / 2), 1, 1e-12);
    EXPECT_LT(relative_error(actual.gradient, gradient), 1e-8);
    EXPECT_LT(relative_error(actual.curvature.values, std::span(curvature.data(), size * size)), 1e-8);
  }

  DataView data;
  Network network;
};

TEST_P(GroupedErrors, MatchGeneralisedLeastSquares) {
  make_problem(61, {0.7, 0, 40});
  expect_generalised_least_squares();
}

TEST_P(GroupedErrors, MatchWhenGroupsSpanBlocksOfRows) {
  make_problem(597, {1.5});
  expect_generalised_least_squares();
}

TEST_P(GroupedErrors, OnlyTheCountedShareOfValuesSetsBetaAndTheEvidence) {
  make_problem(61, {0.7, 2});
  const double whole = backend->evaluate_one({data, &network, {.evidence = true}}).evidence.log_evidence;
  const auto present = static_cast<double>(whitened(network).size());
  const double values = 2.0 * data.rows;
  ASSERT_LT(present, values - 5);
  data.counted = present / values;
  const double counted = backend->evaluate_one({data, &network, {.evidence = true}}).evidence.log_evidence;
  EXPECT_NEAR(whole - counted, (values - present) * std::log(network.beta / (2 * kPi)) / 2, 1e-9);

  const TrainResult result = train({.data = data, .network = network, .schedule = {.tolerance = 0}, .budget = 200});
  const double squares = whitened(result.network).squaredNorm();
  EXPECT_NEAR(result.network.beta * squares / (present - result.evidence.gamma), 1, 1e-3);
}

EVINET_FOR_EACH_BACKEND(GroupedErrors);

}  // namespace
}  // namespace evinet::testing
