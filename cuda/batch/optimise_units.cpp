#include <algorithm>
#include <map>

#include "backend/host/unit_climb.hpp"
#include "batch/calls.hpp"
#include "kernels/launch.hpp"

namespace evinet::gpu {
namespace {

/// One problem in a queue's memory, with room for some candidates.
class CandidatePasses {
 public:
  CandidatePasses(Site site, const UnitProblem& problem, std::size_t capacity)
      : queue_(site.queue), directions_(problem.data.rows > 0 ? problem.basis.cols : 0) {
    const std::size_t rows = problem.data.rows;
    candidates_ = {.rows = problem.data.rows,
                   .input_count = problem.data.inputs->cols,
                   .inputs = site.residents.find(problem.data).inputs};
    double* precision = nullptr;
    double* residual = nullptr;
    queue_.allocate(capacity, [&](Carver& carver) {
      candidates_.activations = carver.take<Activation>(capacity);
      candidates_.thetas = carver.take<double>(capacity * (candidates_.input_count + 1));
      candidates_.sums = carver.take<double>(capacity * sum_count());
      carver.end_mirror();
      candidates_.precision = precision = carver.take<double>(problem.precision.size());
      candidates_.residual = residual = carver.take<double>(problem.residual.size());
      basis_ = {carver.take<double>(problem.basis.values.size()), problem.basis.rows};
      overlaps_ = {carver.take<double>(capacity * directions_), directions_};
      candidates_.values = carver.take<double>(capacity * rows);
      candidates_.slopes = carver.take<double>(capacity * rows);
      if (directions_ > 0) candidates_.imitated = carver.take<double>(capacity * rows);
    });
    queue_.upload(precision, problem.precision);
    queue_.upload(residual, problem.residual);
    queue_.upload(basis_.first, problem.basis.values);
  }

  /// `thetas` has those of all the candidates, end to end.
  std::vector<host::UnitDerivatives> derivatives(const std::vector<Activation>& activations,
                                                 const std::vector<double>& thetas) {
    const int count = candidates_.count = static_cast<int>(activations.size());
    const int rows = candidates_.rows;
    std::ranges::copy(activations, queue_.mirror(candidates_.activations));
    std::ranges::copy(thetas, queue_.mirror(candidates_.thetas));
    queue_.send(candidates_.activations, candidates_.sums);
    activate_candidates(queue_.stream(), candidates_);
    if (directions_ > 0) {
      Algebra& algebra = queue_.algebra();
      algebra.multiply(basis_.transpose(), {candidates_.values, rows}, overlaps_, {directions_, count, rows}, false, 1);
      algebra.multiply(basis_, overlaps_, {candidates_.imitated, rows}, {rows, count, directions_}, false, 1);
    }
    sum_candidates(queue_.stream(), candidates_);

    queue_.fetch(candidates_.sums, candidates_.sums + count * sum_count());
    queue_.wait();
    std::vector<host::UnitDerivatives> results(count);
    const double* pair = queue_.mirror(candidates_.sums);
    for (host::UnitDerivatives& result : results) {
      for (int entry = 0; entry <= candidates_.input_count; ++entry, pair += 2) {
        result.s_by_theta.push_back(pair[0]);
        result.q_by_theta.push_back(pair[1]);
      }
      result.factors = {pair[0], pair[1]};
      pair += 2;
    }
    return results;
  }

 private:
  [[nodiscard]] std::size_t sum_count() const { return std::size_t{2} * (candidates_.input_count + 2); }

  Queue& queue_;
  int directions_;
  Candidates candidates_;
  Matrices<double> basis_;
  Matrices<double> overlaps_;  // basis^T h
};

/// The host takes the BFGS steps, which are tiny, and the GPU makes the passes of all unfinished climbs at once.
void climb_together(Site site, std::span<const int> piece, std::span<const UnitJob> jobs, const Control& control,
                    std::span<UnitResult> results) {
  CandidatePasses passes(site, *jobs[piece.front()].problem, piece.size());
  std::vector<std::pair<int, host::UnitClimb>> climbs;
  for (const int index : piece) climbs.emplace_back(index, jobs[index]);
  do {
    std::vector<Activation> activations;
    std::vector<double> thetas;
    for (const auto& [index, climb] : climbs) {
      activations.push_back(jobs[index].activation);
      thetas.insert(thetas.end(), climb.trial().begin(), climb.trial().end());
    }
    const auto derivatives = passes.derivatives(activations, thetas);
    for (int slot = 0; slot < climbs.size(); ++slot) {
      auto& [index, climb] = climbs[slot];
      climb.report(derivatives[slot]);
      results[index] = climb.result();
    }
    std::erase_if(climbs, [](const auto& entry) { return entry.second.done(); });
  } while (!climbs.empty() && !control.stopped());
}

}  // namespace

std::vector<UnitResult> optimise_units(Fleet& fleet, std::span<const UnitJob> jobs, const Control& control) {
  std::map<const UnitProblem*, int> keys;
  std::vector<Ticket> tickets;
  for (int index = 0; index < jobs.size(); ++index) {
    const UnitProblem* problem = jobs[index].problem;
    tickets.push_back({index, {keys.try_emplace(problem, keys.size()).first->second}, &problem->data});
  }
  std::vector<UnitResult> results(jobs.size());
  fleet.run(tickets, [&](Site site, std::span<const int> piece) {
    climb_together(site, piece, jobs, control, results);
    if (control.finished) control.finished(static_cast<int>(piece.size()));
  });
  return results;
}

}  // namespace evinet::gpu
