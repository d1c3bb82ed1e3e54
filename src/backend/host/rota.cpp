#include "backend/host/rota.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "backend/costs.hpp"
#include "backend/host/kernels.hpp"

namespace evinet::host {
namespace {

// Not tuned: a bound on time or memory.
/// The part of a job that one thread does alone, with the waiting between its passes.
constexpr double kUnshared = 0.2;

double time_if_shared(const Load& load, int threads) {
  const double round = 1.0 * threads * load.chunk_rows;
  const double whole = std::floor(load.rows / round);
  const double rows = whole * load.chunk_rows + std::min<double>(load.rows - whole * round, load.chunk_rows);
  return load.work * (kUnshared + (1 - kUnshared) * rows / std::max(load.rows, 1));
}

double time_side_by_side(const std::vector<Load>& loads, std::span<const int> order, int threads) {
  std::vector<double> busy(threads);
  for (const int index : order) *std::ranges::min_element(busy) += loads[index].work;
  return std::ranges::max(busy);
}

}  // namespace

std::vector<Load> loads_of(std::span<const TrainJob> jobs) {
  std::vector<Load> loads;
  loads.reserve(jobs.size());
  for (const TrainJob& job : jobs)
    loads.push_back({cost_of(job).operations, job.data.rows, chunk_rows(job.network.topology)});
  return loads;
}

std::vector<Load> loads_of(std::span<const EvaluateJob> jobs) {
  std::vector<Load> loads;
  loads.reserve(jobs.size());
  for (const EvaluateJob& job : jobs)
    loads.push_back({cost_of(job).operations, job.data.rows, chunk_rows(job.network->topology)});
  return loads;
}

Rota::Rota(const std::vector<Load>& loads, int threads) : order_(loads.size()) {
  std::iota(order_.begin(), order_.end(), 0);
  std::ranges::stable_sort(order_, std::greater(), [&](int index) { return loads[index].work; });
  if (threads == 1 || std::ssize(loads) >= 2 * threads) return;
  double least = time_side_by_side(loads, order_, threads);
  double so_far = 0;
  for (std::size_t count = 1; count <= order_.size(); ++count) {
    so_far += time_if_shared(loads[order_[count - 1]], threads);
    const double time = so_far + time_side_by_side(loads, std::span(order_).subspan(count), threads);
    if (time < 0.99 * least) std::tie(least, shared_) = std::pair(time, count);
  }
}

}  // namespace evinet::host
