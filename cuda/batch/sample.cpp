#include <algorithm>
#include <map>

#include "batch/calls.hpp"
#include "kernels/launch.hpp"

namespace evinet::gpu {
namespace {

/// Chains in a queue's memory. They may be over different problems.
class Chains {
 public:
  Chains(Site site, std::span<const int> piece, std::span<const SampleJob> jobs) : queue_(site.queue) {
    queue_.allocate(piece.size(), [&](Carver& carver) {
      on_device_ = carver.take<DeviceChain>(piece.size());
      problems_.clear();
      for (const int index : piece) {
        const SampleProblem* problem = jobs[index].problem;
        if (problems_.contains(problem)) continue;
        problems_[problem] = {carver.take<WideBlock>(problem->blocks.size()), carver.take<float>(problem->line.size()),
                              carver.take<std::uint8_t>(problem->folds.size())};
      }
      chains_.clear();
      for (const int index : piece) {
        Chain<float>& chain = chains_.emplace_back(DeviceChain{jobs[index].chain<float>()}).chain;
        chain.position = carver.take<float>(chain.prior.variables());
        chain.information = carver.take<float>(chain.prior.variables());
      }
      draws_ = carver.take<char>(0);
      for (DeviceChain& own : chains_) own.chain.draw = carver.take<float>(own.chain.prior.shape.weights());
      end_ = carver.take<char>(0);
      carver.end_mirror();
      for (DeviceChain& own : chains_) {
        own.chain.lay_out([&](int count) { return carver.take<float>(count); });
        own.outputs = carver.take<float>(std::size_t{kChainTileRows} * own.chain.prior.shape.outputs);
      }
    });
    for (const auto& [problem, arrays] : problems_) {
      std::ranges::copy(problem->blocks, queue_.mirror(arrays.blocks));
      std::ranges::copy(problem->line, queue_.mirror(arrays.line));
      std::ranges::copy(problem->folds, queue_.mirror(arrays.folds));
    }
    for (int slot = 0; slot < piece.size(); ++slot) pack(slot, jobs[piece[slot]], site.residents);
    queue_.send(on_device_, draws_);
  }

  /// False if it was stopped. The host waits only between launches, each of about a twentieth of a second.
  bool run(const Control& control, int multiprocessors) {
    constexpr double kOperationsALaunch = 1e9;
    const int count = static_cast<int>(chains_.size());
    int steps = 0;
    double operations = 0;
    for (const DeviceChain& own : chains_) {
      steps = std::max(steps, own.chain.leg.steps);
      operations = std::max(operations, own.chain.step_operations() * ceil_div(count, multiprocessors));
    }
    const int at_once = static_cast<int>(clamped<double>(kOperationsALaunch / operations, 1, larger(steps, 1)));
    for (int first = 0; first < steps; first += at_once) {
      if (first > 0) queue_.wait();
      if (control.stopped()) break;
      run_chains(queue_.stream(), on_device_, count, {first, at_once});
      done_ = first + at_once;
    }
    if (done_ >= steps) queue_.fetch(chains_.front().chain.position, end_);
    queue_.wait();
    return done_ >= steps;
  }

  [[nodiscard]] SampleResult result(int slot) const {
    const Chain<float>& chain = chains_[slot].chain;
    const auto copied = [&](const float* array, int count) {
      return std::vector(queue_.mirror(array), queue_.mirror(array) + count);
    };
    const int variables = chain.prior.variables();
    SampleResult result{.state = {copied(chain.position, variables), copied(chain.information, variables)},
                        .draw = copied(chain.draw, chain.prior.shape.weights())};
    result.status = status_at_end(result);
    return result;
  }

 private:
  struct ProblemArrays {
    WideBlock* blocks;
    float* line;
    std::uint8_t* folds;
  };

  void pack(int slot, const SampleJob& job, const Residents& residents) {
    Chain<float>& chain = chains_[slot].chain;
    const ProblemArrays& arrays = problems_.at(job.problem);
    chain.prior.blocks = arrays.blocks;
    chain.prior.line = arrays.line;
    chain.folds = arrays.folds;
    const DeviceData data = residents.find(job.data);
    chain.places = data.inputs.floats;
    chain.targets = data.targets.floats;
    chain.noise_weights = data.noise_weights.floats;
    std::ranges::copy(job.state.position, queue_.mirror(chain.position));
    std::ranges::copy(job.state.information, queue_.mirror(chain.information));
    queue_.mirror(on_device_)[slot] = chains_[slot];
  }

  Queue& queue_;
  std::map<const SampleProblem*, ProblemArrays> problems_;
  std::vector<DeviceChain> chains_;
  DeviceChain* on_device_ = nullptr;
  char* draws_ = nullptr;  // Where what is sent ends.
  char* end_ = nullptr;    // Where what is fetched ends.
  int done_ = 0;
};

}  // namespace

std::vector<SampleResult> sample(Fleet& fleet, std::span<const SampleJob> jobs, const Control& control) {
  std::vector<Ticket> tickets;
  tickets.reserve(jobs.size());
  for (int index = 0; index < jobs.size(); ++index) tickets.push_back({index, {}, &jobs[index].data});
  std::vector<SampleResult> results(jobs.size());
  fleet.run(tickets, [&](Site site, std::span<const int> piece) {
    Chains chains(site, piece, jobs);
    if (!chains.run(control, site.capacity.multiprocessors)) return;
    for (int slot = 0; slot < piece.size(); ++slot) results[piece[slot]] = chains.result(slot);
  });
  return results;
}

}  // namespace evinet::gpu
