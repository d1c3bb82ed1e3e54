#include "backend/reference/layer_graph.hpp"

namespace evinet::reference {

LayerGraph::LayerGraph(const Topology& topology, std::span<const double> weights, MatrixXd inputs)
    : topology_(topology),
      weights_(weights.data()),
      values_(topology.count),
      slopes_(topology.count),
      bends_(topology.count) {
  values_[0] = std::move(inputs);
  for (int layer = 1; layer < topology.count; ++layer) {
    MatrixXd sums = biases(weights_, layer);
    add_incoming(sums, weights_, values_, layer);
    slopes_[layer].resizeLike(sums);
    bends_[layer].resizeLike(sums);
    for (Eigen::Index i = 0; i < sums.size(); ++i) {
      const auto unit = activate(topology.layers[layer].activation, sums(i));
      sums(i) = unit.value;
      slopes_[layer](i) = unit.slope;
      bends_[layer](i) = unit.bend;
    }
    values_[layer] = std::move(sums);
  }
}

MatrixXd LayerGraph::zeros(int layer) const { return MatrixXd::Zero(values_[0].rows(), topology_.layers[layer].units); }

Eigen::Map<const MatrixXd> LayerGraph::block(const double* flat, int from, int to) const {
  return {flat + topology_.matrix_start(from, to), topology_.layers[from].units, topology_.layers[to].units};
}

MatrixXd LayerGraph::biases(const double* flat, int layer) const {
  return Eigen::RowVectorXd::Map(flat + topology_.bias_start(layer), topology_.layers[layer].units)
      .replicate(values_[0].rows(), 1);
}

void LayerGraph::add_incoming(MatrixXd& sum, const double* flat, const ByLayer& values, int layer) const {
  for (int from = 0; from < layer; ++from) {
    if (topology_.connected(from, layer)) sum.noalias() += values[from] * block(flat, from, layer);
  }
}

void LayerGraph::add_outgoing(MatrixXd& sum, const double* flat, const ByLayer& by_sum, int layer) const {
  for (int to = layer + 1; to < topology_.count; ++to) {
    if (topology_.connected(layer, to)) sum.noalias() += by_sum[to] * block(flat, layer, to).transpose();
  }
}

LayerGraph::Backward LayerGraph::backward(const MatrixXd& seed) const {
  Backward result{ByLayer(topology_.count), ByLayer(topology_.count)};
  for (int layer = topology_.count - 1; layer > 0; --layer) {
    result.by_value[layer] = layer == topology_.count - 1 ? seed : zeros(layer);
    add_outgoing(result.by_value[layer], weights_, result.by_sum, layer);
    result.by_sum[layer] = result.by_value[layer].cwiseProduct(slopes_[layer]);
  }
  return result;
}

VectorXd LayerGraph::products(const ByLayer& values, const ByLayer& by_sum) const {
  VectorXd result = VectorXd::Zero(topology_.weight_count());
  for (int to = 1; to < topology_.count; ++to) {
    for (int from = 0; from < to; ++from) {
      if (!topology_.connected(from, to)) continue;
      MatrixXd::Map(result.data() + topology_.matrix_start(from, to), values[from].cols(), by_sum[to].cols())
          .noalias() = values[from].transpose() * by_sum[to];
    }
  }
  return result;
}

VectorXd LayerGraph::gradient(const Backward& backward) const {
  VectorXd result = products(values_, backward.by_sum);
  for (int layer = 1; layer < topology_.count; ++layer) {
    result.segment(topology_.bias_start(layer), topology_.layers[layer].units) = backward.by_sum[layer].colwise().sum();
  }
  return result;
}

MatrixXd LayerGraph::jacobian(const Backward& backward) const {
  MatrixXd result(values_[0].rows(), topology_.weight_count());
  for (int to = 1; to < topology_.count; ++to) {
    const MatrixXd& by_sum = backward.by_sum[to];
    for (int from = 0; from < to; ++from) {
      if (!topology_.connected(from, to)) continue;
      const Eigen::Index width = values_[from].cols();
      for (int unit = 0; unit < by_sum.cols(); ++unit) {
        result.middleCols(topology_.matrix_start(from, to) + unit * width, width) =
            by_sum.col(unit).asDiagonal() * values_[from];
      }
    }
    result.middleCols(topology_.bias_start(to), by_sum.cols()) = by_sum;
  }
  return result;
}

LayerGraph::Along LayerGraph::along(const VectorXd& direction) const {
  Along result{ByLayer(topology_.count), ByLayer(topology_.count)};
  result.values[0] = zeros(0);
  for (int layer = 1; layer < topology_.count; ++layer) {
    result.sums[layer] = biases(direction.data(), layer);
    add_incoming(result.sums[layer], direction.data(), values_, layer);
    add_incoming(result.sums[layer], weights_, result.values, layer);
    result.values[layer] = result.sums[layer].cwiseProduct(slopes_[layer]);
  }
  return result;
}

VectorXd LayerGraph::gradient_along(const VectorXd& direction, const Along& along, const Backward& backward,
                                    const MatrixXd& seed_along) const {
  Backward moved{{}, ByLayer(topology_.count)};
  for (int layer = topology_.count - 1; layer > 0; --layer) {
    MatrixXd by_value = layer == topology_.count - 1 ? seed_along : zeros(layer);
    add_outgoing(by_value, direction.data(), backward.by_sum, layer);
    add_outgoing(by_value, weights_, moved.by_sum, layer);
    moved.by_sum[layer] = by_value.cwiseProduct(slopes_[layer]) +
                          backward.by_value[layer].cwiseProduct(bends_[layer]).cwiseProduct(along.sums[layer]);
  }
  return gradient(moved) + products(along.values, backward.by_sum);
}

}  // namespace evinet::reference
