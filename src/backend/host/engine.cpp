#include "backend/host/engine.hpp"

#include <algorithm>
#include <limits>

#include "backend/host/spectrum.hpp"
#include "base/parallel.hpp"
#include "network/topology.hpp"

namespace evinet::host {

int chunk_rows(const Topology& topology) {
  // Not tuned: a bound on time or memory.
  /// Half of this takes some tens of microseconds, which is worth handing to another thread.
  constexpr double kWorkToHalve = 1.2e7;
  int rows = kChunkRows;
  while (rows > kChunkRows / 4 && rows * variance_work(topology) > kWorkToHalve) rows /= 2;
  while (rows > kChunkRows / 16 && rows * variance_work(topology) > kMostUnbrokenWork) rows /= 2;
  return rows;
}

Engine::Engine(Team team, const DataView& data, const Network& network, const Control& control)
    : team_(team), data_(data), network_(network), control_(control), chunk_rows_(chunk_rows(network.topology)) {
  bind(data);
}

void Engine::bind(const DataView& view) {
  for (const auto& kernels : team_) kernels->bind(view, network_.topology);
}

int Engine::chunk_count() const { return (data_.rows + chunk_rows_ - 1) / chunk_rows_; }

RowRange Engine::chunk(int index) const {
  return {index * chunk_rows_, std::min((index + 1) * chunk_rows_, data_.rows)};
}

void Engine::sum(Pass pass, Arithmetic arithmetic, std::span<const double> weights, Sums& sums) {
  const int gradient_size = pass == Pass::error ? 0 : static_cast<int>(weights.size());
  const int curvature_size = pass == Pass::gradient ? 0 : gradient_size;
  sums.error = 0;
  sums.gradient.assign(gradient_size, 0.0);
  sums.curvature.rows = sums.curvature.cols = curvature_size;
  sums.curvature.values.resize(static_cast<std::size_t>(curvature_size) * curvature_size);
  if (!all_sane(weights)) {
    sums.error = std::numeric_limits<double>::infinity();
    return;
  }
  data_.shares_errors() ? sum_grouped(pass, weights, sums) : sum_chunks(pass, arithmetic, weights, sums);
  drop_held(network_, sums);
}

void Engine::sum_chunks(Pass pass, Arithmetic arithmetic, std::span<const double> weights, Sums& sums) {
  const int team = static_cast<int>(team_.size());
  for (int first = 0; first < chunk_count(); first += team) {
    if (first > 0 && control_.stopped()) throw Stopped();
    const int count = std::min(team, chunk_count() - first);
    parallel_for(count, team, [&](int k, int) { team_[k]->sum(pass, arithmetic, weights, chunk(first + k)); });
    for (int k = 0; k < count; ++k) team_[k]->add_sums(sums, {first + k == 0, first + k + 1 == chunk_count()});
  }
}

std::optional<Laplace> Engine::laplace(const Sums& sums, const Curvature& curvature, Arithmetic arithmetic,
                                       std::vector<double>* posterior) {
  if (!std::isfinite(sums.error)) return std::nullopt;
  Sums floored;
  if (curvature.eigenvalue_floor > 0) {
    floored.curvature = with_spectrum_floored(sums.curvature, curvature.eigenvalue_floor / network_.beta);
    drop_held(network_, floored);
  }
  fill_ridge(network_, ridge_);
  const Matrix& lower = floored.curvature.empty() ? sums.curvature : floored.curvature;
  if (!kernels().invert(arithmetic, lower, ridge_, posterior != nullptr, inverse_)) return std::nullopt;
  if (posterior != nullptr) *posterior = posterior_from(network_, std::move(inverse_.factor));
  return laplace_from(network_, data_, sums.error, inverse_);
}

double Engine::stiffness(const Sums& sums) const {
  double largest = 0;
  for (int i = 0; i < ridge_.size(); ++i) {
    const double precision = network_.beta * (sums.curvature(i, i) + ridge_[i]);
    largest = std::max(largest, measured_stiffness(precision, inverse_.diagonal[i] / network_.beta));
  }
  return largest;
}

void Engine::predict(std::span<const double> weights, std::span<const double> posterior, Evaluation& result) {
  parallel_for(chunk_count(), static_cast<int>(team_.size()), [&](int index, int thread) {
    if (index > 0 && control_.stopped()) throw Stopped();
    team_[thread]->predict(weights, posterior, chunk(index), result);
  });
}

}  // namespace evinet::host
