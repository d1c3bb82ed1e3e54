// Trains a problem of speed.py by Ceres Solver's dense Levenberg-Marquardt, with an analytic Jacobian. Ceres has no
// evidence, so it keeps the starting precisions, and it counts a rejected trial as a step: both save it work.
#include <ceres/cost_function.h>
#include <ceres/problem.h>
#include <ceres/solver.h>

#include <Eigen/Core>

#include "base/parallel.hpp"
#include "problem.hpp"
#include "rules/damping.hpp"

namespace evinet::bench {
namespace {

using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// One block: a residual for each row, and then one for each weight's prior.
class NetworkCost final : public ceres::CostFunction {
 public:
  NetworkCost(const Problem& problem, const RowMajor& inputs) : problem_(problem), inputs_(inputs) {
    mutable_parameter_block_sizes()->push_back(static_cast<int>(problem.starts.front().size()));
    set_num_residuals(static_cast<int>(inputs.rows()) + parameter_block_sizes().front());
  }

  bool Evaluate(double const* const* parameters, double* residuals, double** jacobians) const override {
    const Eigen::Index rows = inputs_.rows();
    const Eigen::Index width = inputs_.cols();
    const Eigen::Index units = problem_.units;
    const Eigen::Map<const Eigen::VectorXd> weights(parameters[0], parameter_block_sizes().front());
    const auto output_weights = weights.segment(units * width, units);
    const double prior_root = std::sqrt(problem_.alpha / problem_.beta);

    // Eigen has a vector exp for doubles, but no vector tanh.
    hidden_.noalias() = inputs_ * Eigen::Map<const Eigen::MatrixXd>(parameters[0], width, units);
    hidden_ = 1 - 2 / ((2 * hidden_.array()).exp() + 1);
    Eigen::Map<Eigen::VectorXd> all(residuals, num_residuals());
    all.head(rows).noalias() = hidden_ * output_weights;
    all.head(rows).array() += weights.tail<1>()[0] - Eigen::Map<const Eigen::ArrayXd>(problem_.targets.data(), rows);
    all.tail(weights.size()) = prior_root * weights;
    if (jacobians == nullptr || jacobians[0] == nullptr) return true;

    Eigen::Map<RowMajor> jacobian(jacobians[0], num_residuals(), weights.size());
    for (Eigen::Index row = 0; row < rows; ++row) {
      for (Eigen::Index unit = 0; unit < units; ++unit) {
        const double value = hidden_(row, unit);
        jacobian.row(row).segment(unit * width, width) = output_weights[unit] * (1 - value * value) * inputs_.row(row);
        jacobian(row, units * width + unit) = value;
      }
      jacobian(row, weights.size() - 1) = 1;
    }
    jacobian.bottomRows(weights.size()) = prior_root * RowMajor::Identity(weights.size(), weights.size());
    return true;
  }

 private:
  const Problem& problem_;
  const RowMajor& inputs_;
  mutable RowMajor hidden_;
};

/// E_D after all steps.
double train_one(const Problem& problem, const RowMajor& inputs, std::vector<double> weights) {
  NetworkCost cost(problem, inputs);
  ceres::Problem least_squares({.cost_function_ownership = ceres::DO_NOT_TAKE_OWNERSHIP});
  least_squares.AddResidualBlock(&cost, nullptr, weights.data());
  ceres::Solver::Options options;
  options.linear_solver_type = ceres::DENSE_NORMAL_CHOLESKY;
  options.max_num_iterations = problem.steps;
  options.function_tolerance = options.gradient_tolerance = options.parameter_tolerance = 0;
  // Evinet's damping, a multiple of the identity. With Ceres' default, by the diagonal, networks learn far slower.
  options.jacobi_scaling = false;
  options.min_lm_diagonal = options.max_lm_diagonal = 1;
  options.initial_trust_region_radius = 1 / initial_damping(static_cast<double>(inputs.rows()));
  options.logging_type = ceres::SILENT;
  ceres::Solver::Summary summary;
  ceres::Solve(options, &least_squares, &summary);
  const double squares = Eigen::Map<Eigen::VectorXd>(weights.data(), std::ssize(weights)).squaredNorm();
  return summary.final_cost - problem.alpha / problem.beta * squares / 2;
}

Outcome train(const Problem& problem, int threads) {
  RowMajor inputs = RowMajor::Ones(std::ssize(problem.targets), std::ssize(problem.inputs) + 1);
  for (int col = 0; col < problem.inputs.size(); ++col) {
    inputs.col(col) = Eigen::Map<const Eigen::VectorXd>(problem.inputs[col].data(), inputs.rows());
  }
  Outcome outcome{.errors = std::vector<double>(problem.starts.size())};
  outcome.seconds = seconds_of([&] {
    parallel_for(static_cast<int>(problem.starts.size()), threads,
                 [&](int index, int) { outcome.errors[index] = train_one(problem, inputs, problem.starts[index]); });
  });
  return outcome;
}

}  // namespace
}  // namespace evinet::bench

int main(int count, char** arguments) try {
  if (count != 3) throw std::runtime_error("usage: bench_ceres_trainer PROBLEM.json THREADS");
  evinet::bench::print(evinet::bench::train(evinet::bench::read_problem(arguments[1]), std::stoi(arguments[2])));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
