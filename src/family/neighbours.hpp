#pragma once
#include <array>
#include <span>
#include <vector>

#include "base/matrix.hpp"

namespace evinet {

// Tuned on regression.
/// The rows that a search finds.
inline constexpr int kNeighbours = 17;

/// The nearest rows, nearest first. Where there are too few, the rest are row 0 at an infinite distance.
struct Neighbours {
  std::array<int, kNeighbours> rows{};
  std::array<double, kNeighbours> squares{};  ///< Of the distances.
  int compared = 0;                           ///< Rows whose distance the search had to compute.

  /// Takes a row in, and drops the last.
  void insert(int row, double square) {
    int rank = kNeighbours - 1;
    for (; rank > 0 && square < squares[rank - 1]; --rank) {
      squares[rank] = squares[rank - 1];
      rows[rank] = rows[rank - 1];
    }
    squares[rank] = square;
    rows[rank] = row;
  }
};

/// A k-d tree for exact searches by the squared distance sum_c (x_c / length_c - row_c / length_c)^2.
class NeighbourTree {
 public:
  /// `rows` are finite and `lengths` positive. `groups` is empty, or has a number for each row.
  NeighbourTree(const Matrix& rows, std::span<const double> lengths, std::span<const int> groups = {});

  /// The neighbours of a row of `inputs`. If the tree has groups, the rows of `own_group` are passed over.
  [[nodiscard]] Neighbours find(const Matrix& inputs, int row, int own_group = 0) const;

 private:
  struct Node {
    int begin = 0;  ///< Its rows, as places in `order_`.
    int end = 0;
    int feature = 0;
    double cut = 0;
    int upper = 0;  ///< The child above the cut, or 0 in a leaf. The child below is the next node.
  };
  struct Search;

  void split(int begin, int end);
  void descend(int index, double bound, Search& search) const;
  void scan(const Node& leaf, Search& search) const;

  std::vector<double> lengths_;
  std::vector<int> groups_;
  std::vector<int> order_;
  Matrix points_;  ///< The rows over the lengths, in `order_`.
  std::vector<Node> nodes_;
};

}  // namespace evinet
