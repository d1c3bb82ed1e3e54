#include "family/neighbours.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace evinet {
namespace {

// Tuned on speed.
constexpr int kRowsInLeaf = 32;

}  // namespace

struct NeighbourTree::Search {
  std::vector<double> point;
  std::vector<double> gaps;  ///< For each feature, the squared distance from the point to the present node's cell.
  int own_group = 0;
  Neighbours found;
};

NeighbourTree::NeighbourTree(const Matrix& rows, std::span<const double> lengths, std::span<const int> groups)
    : lengths_(lengths.begin(), lengths.end()),
      groups_(groups.begin(), groups.end()),
      order_(rows.rows),
      points_(rows) {
  for (int feature = 0; feature < rows.cols; ++feature) {
    for (double& value : points_.column(feature)) value /= lengths[feature];
  }
  std::iota(order_.begin(), order_.end(), 0);
  split(0, rows.rows);
  points_ = select_rows(points_, order_);
}

/// Halves the rows along the feature in which they spread most.
void NeighbourTree::split(int begin, int end) {
  const std::size_t index = nodes_.size();
  nodes_.push_back({begin, end});
  if (end - begin <= kRowsInLeaf) return;

  int widest = 0;
  double most = 0;
  for (int feature = 0; feature < points_.cols; ++feature) {
    double sum = 0;
    double squares = 0;
    for (int place = begin; place < end; ++place) {
      const double offset = points_(order_[place], feature) - points_(order_[begin], feature);
      sum += offset;
      squares += offset * offset;
    }
    if (const double spread = squares - sum * sum / (end - begin); spread > most) {
      most = spread;
      widest = feature;
    }
  }
  const int middle = std::midpoint(begin, end);
  std::nth_element(order_.begin() + begin, order_.begin() + middle, order_.begin() + end,
                   [&](int a, int b) { return points_(a, widest) < points_(b, widest); });
  nodes_[index].feature = widest;
  nodes_[index].cut = points_(order_[middle], widest);
  split(begin, middle);
  nodes_[index].upper = static_cast<int>(nodes_.size());
  split(middle, end);
}

Neighbours NeighbourTree::find(const Matrix& inputs, int row, int own_group) const {
  Search search{lengths_, std::vector<double>(lengths_.size()), own_group};
  for (int feature = 0; feature < points_.cols; ++feature) {
    search.point[feature] = inputs(row, feature) / lengths_[feature];
  }
  search.found.squares.fill(std::numeric_limits<double>::infinity());
  descend(0, 0, search);
  return search.found;
}

/// No row of the node is nearer than `bound`, the sum of the gaps (Arya and Mount, 1993).
void NeighbourTree::descend(int index, double bound, Search& search) const {
  const Node& node = nodes_[index];
  if (node.upper == 0) return scan(node, search);
  const double offset = search.point[node.feature] - node.cut;
  descend(offset < 0 ? index + 1 : node.upper, bound, search);

  const double gap = search.gaps[node.feature];
  const double beyond = bound + (offset * offset - gap);
  if (beyond < search.found.squares.back()) {
    search.gaps[node.feature] = offset * offset;
    descend(offset < 0 ? node.upper : index + 1, beyond, search);
    search.gaps[node.feature] = gap;
  }
}

void NeighbourTree::scan(const Node& leaf, Search& search) const {
  const int count = leaf.end - leaf.begin;
  std::array<double, kRowsInLeaf> squares{};
  for (int feature = 0; feature < points_.cols; ++feature) {
    const double* values = points_.column(feature).data() + leaf.begin;
    const double own = search.point[feature];
#pragma omp simd
    for (int k = 0; k < count; ++k) squares[k] += (own - values[k]) * (own - values[k]);
  }

  Neighbours& found = search.found;
  found.compared += count;
  for (int k = 0; k < count; ++k) {
    const int row = order_[leaf.begin + k];
    if (squares[k] < found.squares.back() && (groups_.empty() || groups_[row] != search.own_group)) {
      found.insert(row, squares[k]);
    }
  }
}

}  // namespace evinet
