#pragma once
#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "backend/backend.hpp"
#include "base/phrase.hpp"

namespace evinet {

/// How a run treats one batch of training.
struct BatchRules {
  /// Whether the jobs run their course even if the stage stops.
  bool essential = false;
  /// Whether the jobs go on with networks that were trained before, and so do not add to Run::networks_trained().
  bool retraining = false;
};

/// A part of a fit, as progress names it. It takes progress up to `end`, and under a time limit gets until that share.
struct Stage {
  std::string name;
  double end = 0;
};

/// One fit's access to its back end, with its clock, its progress, its reasons to stop and what it has to say.
class Run {
 public:
  struct Limits {
    std::function<bool()> interrupted;
    std::function<void(const std::string& stage, double fraction)> progress;
    std::optional<double> seconds;
    int threads = 1;  ///< For work on the host.
  };

  std::vector<std::string> notes;  ///< On what the fit did.
  std::vector<Phrase> warnings;    ///< That the user should act on.

  Run(Backend& backend, Limits limits) : backend_(backend), limits_(std::move(limits)) {}

  void begin(const Stage& stage);
  /// Says that the work to come takes the stage from `from` to `to` of its own length.
  void advance(double from, double to);

  [[nodiscard]] bool interrupted() const;
  /// Whether the current stage should end now.
  [[nodiscard]] bool stopped() const;
  [[nodiscard]] bool ran_out_of_time() const { return ran_out_of_time_; }

  [[nodiscard]] std::vector<TrainResult> train(std::span<const TrainJob> jobs, BatchRules rules = {});
  /// Unless they are `essential`, jobs may end early, and not finite, if the stage stops.
  [[nodiscard]] std::vector<Evaluation> evaluate(std::span<const EvaluateJob> jobs, bool essential = true);
  [[nodiscard]] Evaluation evaluate_one(const EvaluateJob& job) { return std::move(evaluate({&job, 1}).front()); }
  [[nodiscard]] std::vector<UnitResult> optimise_units(std::span<const UnitJob> jobs);
  /// As evaluate().
  [[nodiscard]] std::vector<KernelResult> factorise(std::span<const KernelJob> jobs, bool essential);
  [[nodiscard]] std::vector<SampleResult> sample(std::span<const SampleJob> jobs);

  [[nodiscard]] int threads() const { return limits_.threads; }
  [[nodiscard]] double seconds() const;
  [[nodiscard]] double backend_seconds() const { return backend_seconds_; }
  /// Trainings begun, each restart counted.
  [[nodiscard]] std::int64_t networks_trained() const { return networks_trained_; }

 private:
  template <class Call>
  auto timed(Call call);
  void report(double stage_fraction);

  Backend& backend_;
  Limits limits_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::string stage_;
  double stage_begin_ = 0, stage_end_ = 0;
  double part_done_ = 0, part_end_ = 0;  // Of the stage.
  mutable std::atomic<bool> interrupted_ = false, ran_out_of_time_ = false;
  double backend_seconds_ = 0;
  std::int64_t networks_trained_ = 0;
};

}  // namespace evinet
