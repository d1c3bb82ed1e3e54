#include "backend/journal/journaled_backend.hpp"

#include <algorithm>

#include "backend/journal/codec.hpp"
#include "backend/journal/journal.hpp"

namespace evinet {
namespace {

class JournaledBackend final : public Backend {
 public:
  JournaledBackend(std::unique_ptr<Backend> inner, const std::string& path, std::span<const std::string> settings)
      : inner_(std::move(inner)), journal_(path, settings) {}

  [[nodiscard]] std::string_view name() const override { return inner_->name(); }
  [[nodiscard]] int preferred_batch() const override { return inner_->preferred_batch(); }

  std::vector<Evaluation> evaluate(std::span<const EvaluateJob> jobs, const Control& control) override {
    return inner_->evaluate(jobs, control);
  }

  std::vector<KernelResult> factorise(std::span<const KernelJob> jobs, const Control& control) override {
    return inner_->factorise(jobs, control);
  }

  std::vector<TrainResult> train(std::span<const TrainJob> jobs, const Control& control) override {
    return replay_or_run(jobs, control, &Backend::train,
                         [](const TrainResult& result) { return result.status != TrainStatus::stopped; });
  }

  std::vector<UnitResult> optimise_units(std::span<const UnitJob> jobs, const Control& control) override {
    // A unit's result does not say whether it was cut short, so none is kept once the caller has asked to stop.
    return replay_or_run(jobs, control, &Backend::optimise_units,
                         [&](const UnitResult&) { return !control.stopped(); });
  }

  std::vector<SampleResult> sample(std::span<const SampleJob> jobs, const Control& control) override {
    return replay_or_run(jobs, control, &Backend::sample,
                         [](const SampleResult& result) { return result.status != ChainStatus::stopped; });
  }

 private:
  template <class Job, class Result, class Complete>
  std::vector<Result> replay_or_run(std::span<const Job> jobs, const Control& control,
                                    std::vector<Result> (Backend::*run)(std::span<const Job>, const Control&),
                                    const Complete& complete) {
    const std::vector<Digest> keys = keys_.of(jobs);
    std::vector<Result> results(jobs.size());
    std::vector<std::size_t> missing;
    for (std::size_t index = 0; index < jobs.size(); ++index) {
      const std::optional<std::string> bytes = journal_.find(keys[index]);
      if (std::optional<Result> stored = bytes ? decode_result(*bytes, jobs[index]) : std::nullopt) {
        results[index] = std::move(*stored);
      } else {
        missing.push_back(index);
      }
    }
    if (control.finished && missing.size() < jobs.size())
      control.finished(static_cast<int>(jobs.size() - missing.size()));

    // A huge batch runs in slices, each large enough to fill the hardware, so that a kill loses only one.
    const std::size_t slice = std::max(1024, 4 * preferred_batch());
    for (std::size_t first = 0; first < missing.size(); first += slice) {
      const auto indices = std::span(missing).subspan(first, std::min(slice, missing.size() - first));
      std::vector<Job> part;
      for (const std::size_t index : indices) part.push_back(jobs[index]);
      std::vector<Result> fresh = (*inner_.*run)(part, control);
      std::vector<JournalRecord> records;
      for (std::size_t at = 0; at < indices.size(); ++at) {
        if (complete(fresh[at])) records.push_back({keys[indices[at]], encode_result(fresh[at])});
        results[indices[at]] = std::move(fresh[at]);
      }
      journal_.append(records);
    }
    return results;
  }

  std::unique_ptr<Backend> inner_;
  Journal journal_;
  JobKeys keys_;
};

}  // namespace

std::unique_ptr<Backend> with_journal(std::unique_ptr<Backend> backend, const std::string& path,
                                      std::span<const std::string> settings) {
  return std::make_unique<JournaledBackend>(std::move(backend), path, settings);
}

}  // namespace evinet
