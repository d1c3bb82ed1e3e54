#pragma once
#include <exception>
#include <memory>
#include <optional>
#include <span>

#include "backend/host/kernels.hpp"
#include "backend/host/laplace.hpp"

namespace evinet::host {

/// The kernels of one or more threads.
using Team = std::span<const std::unique_ptr<Kernels>>;

/// One network on one view of the data, worked on by a team. Rows are summed in fixed chunks in a fixed order, so
/// the size of the team changes no result.
class Engine {
 public:
  /// All four must outlive the engine. The network's weights and precisions may change meanwhile.
  Engine(Team team, const DataView& data, const Network& network, const Control& control);

  /// Thrown by sum() and predict() between chunks, if `control` says so: one pass over a long table can take minutes.
  struct Stopped : std::exception {};

  /// A pass at `weights`, with derivatives by held weights zeroed. The error is infinite if a weight is not sane.
  void sum(Pass pass, Arithmetic arithmetic, std::span<const double> weights, Sums& sums);

  /// The Laplace approximation at the network's weights, from a pass made there with the curvature that `curvature`
  /// names. Nothing if A is not positive definite. Fills `posterior` unless it is null.
  [[nodiscard]] std::optional<Laplace> laplace(const Sums& sums, const Curvature& curvature, Arithmetic arithmetic,
                                               std::vector<double>* posterior = nullptr);

  /// After laplace(sums, ...) has succeeded: the measured_stiffness of rules/evidence.hpp.
  [[nodiscard]] double stiffness(const Sums& sums) const;

  void predict(std::span<const double> weights, std::span<const double> posterior, Evaluation& result);

  [[nodiscard]] Kernels& kernels() { return *team_.front(); }

 private:
  [[nodiscard]] int chunk_count() const;
  [[nodiscard]] RowRange chunk(int index) const;
  void bind(const DataView& view);
  void sum_chunks(Pass pass, Arithmetic arithmetic, std::span<const double> weights, Sums& sums);
  void sum_grouped(Pass pass, std::span<const double> weights, Sums& sums);

  Team team_;
  const DataView& data_;
  const Network& network_;
  const Control& control_;
  int chunk_rows_;
  std::vector<double> ridge_;
  Inverse inverse_;
  DataView shifted_;  // These two are sum_grouped's.
  Evaluation jacobian_;
};

// Each does one job on an engine of its own.
[[nodiscard]] TrainResult train(Team team, const TrainJob& job, const Control& control);
[[nodiscard]] Evaluation evaluate(Team team, const EvaluateJob& job, const Control& control);

}  // namespace evinet::host
