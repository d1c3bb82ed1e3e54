#pragma once
#include <span>
#include <vector>

#include "backend/backend.hpp"

namespace evinet::host {

struct Load {
  double work = 0;
  int rows = 0;
  int chunk_rows = 1;
};

[[nodiscard]] std::vector<Load> loads_of(std::span<const TrainJob> jobs);
[[nodiscard]] std::vector<Load> loads_of(std::span<const EvaluateJob> jobs);

/// The order in which threads take a batch's jobs. The dearest go first, so that no thread is left with a long one at
/// the end. If that ends sooner, all threads share the rows of the first few.
class Rota {
 public:
  Rota(const std::vector<Load>& loads, int threads);

  [[nodiscard]] std::span<const int> in_turn() const { return std::span(order_).first(shared_); }
  [[nodiscard]] std::span<const int> side_by_side() const { return std::span(order_).subspan(shared_); }

 private:
  std::vector<int> order_;
  std::size_t shared_ = 0;
};

}  // namespace evinet::host
