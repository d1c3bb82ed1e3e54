// Plain Eigen in double, short enough to check against the papers: the oracle for the other back ends.
#include <Eigen/Cholesky>

#include "backend/data_rows.hpp"
#include "backend/host/kernels.hpp"
#include "backend/reference/layer_graph.hpp"
#include "rules/chain_pass.hpp"

namespace evinet::reference {
namespace {

using host::Pass;
using host::RowRange;

Eigen::Map<MatrixXd> as_eigen(Matrix& matrix) { return {matrix.values.data(), matrix.rows, matrix.cols}; }
Eigen::Map<const MatrixXd> as_eigen(const Matrix& matrix) { return {matrix.values.data(), matrix.rows, matrix.cols}; }
Eigen::Map<const VectorXd> as_eigen(std::span<const double> vector) { return {vector.data(), std::ssize(vector)}; }
MatrixXd rows_of(const Matrix& matrix, RowRange rows) { return as_eigen(matrix).middleRows(rows.begin, rows.size()); }

/// The likelihood of each row of a block.
class BlockLikelihood {
 public:
  BlockLikelihood(const DataView& data, RowRange rows, const MatrixXd& outputs) : count_(outputs.cols()) {
    rows_.reserve(rows.size());
    for (int row = 0; row < rows.size(); ++row) {
      rows_.push_back(likelihood_of_row(data, rows.begin + row, {outputs.data() + row, outputs.rows()}));
    }
  }

  [[nodiscard]] double error() const {
    double sum = 0;
    for (const auto& row : rows_) sum += row.error();
    return sum;
  }

  /// The matrix, rows by outputs, of `entry(row's likelihood, output)`.
  template <class Entry>
  [[nodiscard]] MatrixXd table(Entry entry) const {
    MatrixXd result(rows_.size(), count_);
    for (int k = 0; k < count_; ++k) {
      for (int row = 0; row < rows_.size(); ++row) result(row, k) = entry(rows_[row], k);
    }
    return result;
  }

 private:
  Eigen::Index count_;
  std::vector<HostRowLikelihood> rows_;
};

MatrixXd gauss_newton(const LayerGraph& graph, const BlockLikelihood& likelihood, int weights) {
  MatrixXd lower = MatrixXd::Zero(weights, weights);
  for (int c = 0; c < graph.outputs().cols(); ++c) {
    const MatrixXd seed = likelihood.table([&](const auto& row, int k) { return row.curvature_root(c, k); });
    lower.selfadjointView<Eigen::Lower>().rankUpdate(graph.jacobian(graph.backward(seed)).transpose());
  }
  return lower;
}

MatrixXd hessian(const LayerGraph& graph, const BlockLikelihood& likelihood, const LayerGraph::Backward& backward,
                 int weights) {
  std::vector<MatrixXd> curvatures;
  curvatures.reserve(graph.outputs().cols());
  for (int c = 0; c < graph.outputs().cols(); ++c) {
    curvatures.push_back(likelihood.table([&](const auto& row, int k) { return row.curvature(c, k); }));
  }
  MatrixXd result(weights, weights);
  for (int weight = 0; weight < weights; ++weight) {
    const VectorXd direction = VectorXd::Unit(weights, weight);
    const auto along = graph.along(direction);
    MatrixXd seed_along = MatrixXd::Zero(graph.outputs().rows(), graph.outputs().cols());
    for (int c = 0; c < curvatures.size(); ++c) seed_along += along.values.back().col(c).asDiagonal() * curvatures[c];
    result.col(weight) = graph.gradient_along(direction, along, backward, seed_along);
  }
  return result;
}

class ReferenceKernels final : public host::Kernels {
 public:
  void bind(const DataView& data, const Topology& topology) override {
    data_ = &data;
    topology_ = &topology;
  }

  void sum(Pass pass, Arithmetic /*arithmetic*/, std::span<const double> weights, RowRange rows) override {
    const LayerGraph graph(*topology_, weights, rows_of(*data_->inputs, rows));
    const BlockLikelihood likelihood(*data_, rows, graph.outputs());
    error_ = likelihood.error();
    if (pass == Pass::error) return;
    const auto backward = graph.backward(likelihood.table([](const auto& row, int k) { return row.slope(k); }));
    gradient_ = graph.gradient(backward);
    if (pass == Pass::gauss_newton) curvature_ = gauss_newton(graph, likelihood, topology_->weight_count());
    if (pass == Pass::hessian) curvature_ = hessian(graph, likelihood, backward, topology_->weight_count());
  }

  void add_sums(host::Sums& total, host::Turn turn) override {
    if (turn.first) as_eigen(total.curvature).setZero();
    total.error += error_;
    if (!total.gradient.empty()) VectorXd::Map(total.gradient.data(), gradient_.size()) += gradient_;
    if (!total.curvature.empty()) as_eigen(total.curvature).triangularView<Eigen::Lower>() += curvature_;
  }

  void predict(std::span<const double> weights, std::span<const double> posterior, RowRange rows,
               Evaluation& result) override {
    const LayerGraph graph(*topology_, weights, rows_of(*data_->inputs, rows));
    const auto put = [&](Matrix& into, int col, const MatrixXd& block) {
      if (!into.empty()) as_eigen(into).block(rows.begin, col, rows.size(), block.cols()) = block;
    };
    put(result.outputs, 0, graph.outputs());
    for (int layer = 0; layer < topology_->count; ++layer) {
      put(result.units, topology_->first_unit(layer), graph.values()[layer]);
    }
    if (result.variance.empty() && result.tangents.empty()) return;

    MatrixXd factor = MatrixXd::Identity(std::ssize(weights), std::ssize(weights));
    for (int i = 0; !posterior.empty() && i < factor.rows(); ++i) {
      for (int j = 0; j <= i; ++j) factor(i, j) = posterior[packed_index(i, j)];
    }
    const int outputs = topology_->outputs();
    for (int c = 0; c < outputs; ++c) {
      MatrixXd seed(rows.size(), outputs);
      for (int k = 0; k < outputs; ++k) seed.col(k).setConstant(contrast(data_->likelihood, outputs, c, k));
      const MatrixXd tangents = graph.jacobian(graph.backward(seed)) * factor.transpose();
      put(result.variance, c, tangents.rowwise().squaredNorm());
      if (!result.tangents.empty()) put(result.tangents[c], 0, tangents);
    }
  }

  bool solve(Arithmetic /*arithmetic*/, const Matrix& lower, std::span<const double> ridge,
             std::span<double> vector) override {
    if (!factorise(lower, ridge)) return false;
    VectorXd::Map(vector.data(), lower.rows) = cholesky_.solve(VectorXd(as_eigen(vector))).eval();
    return true;
  }

  bool invert(Arithmetic /*arithmetic*/, const Matrix& lower, std::span<const double> ridge, bool with_factor,
              host::Inverse& inverse) override {
    if (!factorise(lower, ridge)) return false;
    MatrixXd factor = MatrixXd::Identity(lower.rows, lower.rows);
    cholesky_.matrixL().solveInPlace(factor);
    inverse.log_det = 2 * cholesky_.matrixLLT().diagonal().array().log().sum();
    inverse.diagonal.clear();
    inverse.factor.clear();
    for (int i = 0; i < lower.rows; ++i) {
      inverse.diagonal.push_back(factor.col(i).squaredNorm());
      for (int j = 0; with_factor && j <= i; ++j) inverse.factor.push_back(factor(i, j));
    }
    return true;
  }

  host::UnitDerivatives unit_derivatives(const UnitProblem& problem, Activation activation,
                                         std::span<const double> theta) override {
    const auto inputs = as_eigen(*problem.data.inputs).topRows(problem.data.rows);
    VectorXd unit = (inputs * as_eigen(theta).head(inputs.cols())).array() + theta.back();
    VectorXd slope(unit.size());
    for (Eigen::Index row = 0; row < unit.size(); ++row) {
      const auto activated = activate(activation, unit[row]);
      unit[row] = activated.value;
      slope[row] = activated.slope;
    }
    const auto by_theta = [&](const VectorXd& by_unit) {
      const VectorXd by_sum = by_unit.cwiseProduct(slope);
      std::vector<double> result(theta.size(), by_sum.sum());
      VectorXd::Map(result.data(), inputs.cols()) = inputs.transpose() * by_sum;
      return result;
    };
    const auto basis = as_eigen(problem.basis);
    const VectorXd residual = as_eigen(problem.residual);
    VectorXd novel = as_eigen(problem.precision).cwiseProduct(unit);  // C^-1 h
    if (basis.cols() > 0) novel -= basis * (basis.transpose() * unit);
    return {{unit.dot(novel), unit.dot(residual)}, by_theta(2 * novel), by_theta(residual)};
  }

  KernelResult factorise_kernel(const KernelJob& job, const Control& control) override {
    const int rows = job.data.rows;
    const auto matrix = [&, system = job.system()](int by) {
      Matrix entries(rows, rows);
      for (int j = 0; j < rows; ++j) {
        for (int i = j; i < rows; ++i) entries(i, j) = entries(j, i) = system.at(i, j, by);
      }
      return entries;
    };
    host::Inverse inverse;
    if (!invert(Arithmetic::precise, matrix(kNoParameter), std::vector<double>(rows), job.with_factor, inverse))
      return {};
    const MatrixXd inverted = cholesky_.solve(MatrixXd::Identity(rows, rows));
    const int slopes = job.slopes();
    MatrixXd columns(rows, slopes + 1);  // [V y]
    columns.col(slopes) = rows_of(*job.data.targets, {0, rows});
    const MatrixXd weights = cholesky_.solve(MatrixXd(columns.col(slopes)));

    KernelResult result{.finite = true,
                        .log_det = inverse.log_det,
                        .weights = {weights.data(), weights.data() + rows},
                        .diagonal = inverse.diagonal,
                        .products = Matrix(slopes + 1, slopes + 1),
                        .factor = inverse.factor};
    for (int p = 0; p < slopes; ++p) {
      if (control.stopped()) return {};
      const MatrixXd slope = rows_of(matrix(p), {0, rows});
      columns.col(p) = slope * weights;
      result.traces.push_back(inverted.cwiseProduct(slope).sum());
    }
    const MatrixXd solved = cholesky_.solve(columns);
    as_eigen(result.products) = MatrixXd(columns.transpose() * solved);
    return result;
  }

  bool run_chain(const Chain<double>& chain, const Control& control) override {
    using Pass = TeamPass<double, OneThread>;
    std::vector<float> tile(Pass::kTileSize);
    std::vector<float> outputs(std::size_t{kChainTileRows} * chain.prior.shape.outputs);
    Pass pass(chain, tile.data(), outputs.data());
    int step = 0;
    while (step < chain.leg.steps && !control.stopped()) take_step(OneThread(), chain, step++, pass);
    return step == chain.leg.steps;
  }

 private:
  bool factorise(const Matrix& lower, std::span<const double> ridge) {
    MatrixXd sum = as_eigen(lower);
    sum.diagonal() += as_eigen(ridge);
    return cholesky_.compute(sum).info() == Eigen::Success;
  }

  const DataView* data_ = nullptr;
  const Topology* topology_ = nullptr;
  double error_ = 0;
  VectorXd gradient_;
  MatrixXd curvature_;
  Eigen::LLT<MatrixXd> cholesky_;
};

}  // namespace
}  // namespace evinet::reference

std::unique_ptr<evinet::Backend> evinet::make_reference_backend(int threads) {
  return host::make_host_backend("reference", threads, [] { return std::make_unique<reference::ReferenceKernels>(); });
}
