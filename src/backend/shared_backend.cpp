#include "backend/shared_backend.hpp"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <optional>
#include <tuple>
#include <utility>

namespace evinet {

class SharedBackend {
 public:
  template <class Job, class Result>
  using Call = std::vector<Result> (Backend::*)(std::span<const Job>, const Control&);

  explicit SharedBackend(std::unique_ptr<Backend> inner) : inner_(std::move(inner)) {}

  [[nodiscard]] const Backend& inner() const { return *inner_; }

  /// Whichever caller finds the back end free serves all that wait with its kind of job.
  template <class Job, class Result>
  std::vector<Result> run(Call<Job, Result> call, std::span<const Job> jobs, const Control& control) {
    Request<Job, Result> own{jobs, control};
    auto& waiting = std::get<Queue<Job, Result>>(queues_);
    std::unique_lock lock(mutex_);
    waiting.push_back(&own);
    while (!own.served) {
      if (busy_) {
        freed_.wait(lock);
        continue;
      }
      busy_ = true;
      const Queue<Job, Result> taken = std::exchange(waiting, {});
      lock.unlock();
      serve(call, taken);
      lock.lock();
      for (Request<Job, Result>* request : taken) {
        request->served = request->results || request->failure;
        if (!request->served) waiting.push_back(request);
      }
      busy_ = false;
      freed_.notify_all();
    }
    lock.unlock();
    if (own.failure) std::rethrow_exception(own.failure);
    return std::move(*own.results);
  }

 private:
  template <class Job, class Result>
  struct Request {
    std::span<const Job> jobs;
    const Control& control;
    std::optional<std::vector<Result>> results;
    std::exception_ptr failure;
    bool served = false;
  };
  template <class Job, class Result>
  using Queue = std::vector<Request<Job, Result>*>;

  /// One caller's stop ends the whole batch. The others then get nothing, and wait again.
  template <class Job, class Result>
  void serve(Call<Job, Result> call, const Queue<Job, Result>& requests) {
    try {
      if (requests.size() == 1) {
        requests[0]->results = (*inner_.*call)(requests[0]->jobs, requests[0]->control);
        return;
      }
      std::vector<Job> jobs;
      for (const auto* request : requests) jobs.insert(jobs.end(), request->jobs.begin(), request->jobs.end());
      const auto any_stopped = [&] {
        return std::ranges::any_of(requests, [](const auto* request) { return request->control.stopped(); });
      };
      std::vector<Result> results = (*inner_.*call)(jobs, {.stop = any_stopped});
      const bool cut_short = any_stopped();
      for (auto next = std::make_move_iterator(results.begin()); auto* request : requests) {
        const auto first = std::exchange(next, next + request->jobs.size());
        if (cut_short && !request->control.stopped()) continue;
        request->results.emplace(first, next);
        if (request->control.finished) request->control.finished(static_cast<int>(request->jobs.size()));
      }
    } catch (...) {
      for (auto* request : requests) request->failure = std::current_exception();
    }
  }

  std::unique_ptr<Backend> inner_;
  std::mutex mutex_;
  std::condition_variable freed_;
  bool busy_ = false;
  std::tuple<Queue<TrainJob, TrainResult>, Queue<EvaluateJob, Evaluation>, Queue<UnitJob, UnitResult>,
             Queue<KernelJob, KernelResult>, Queue<SampleJob, SampleResult>>
      queues_;
};

namespace {

class Client final : public Backend {
 public:
  explicit Client(std::shared_ptr<SharedBackend> shared) : shared_(std::move(shared)) {}

  [[nodiscard]] std::string_view name() const override { return shared_->inner().name(); }
  [[nodiscard]] int preferred_batch() const override { return shared_->inner().preferred_batch(); }

  std::vector<TrainResult> train(std::span<const TrainJob> jobs, const Control& control) override {
    return shared_->run(&Backend::train, jobs, control);
  }
  std::vector<Evaluation> evaluate(std::span<const EvaluateJob> jobs, const Control& control) override {
    return shared_->run(&Backend::evaluate, jobs, control);
  }
  std::vector<UnitResult> optimise_units(std::span<const UnitJob> jobs, const Control& control) override {
    return shared_->run(&Backend::optimise_units, jobs, control);
  }
  std::vector<KernelResult> factorise(std::span<const KernelJob> jobs, const Control& control) override {
    return shared_->run(&Backend::factorise, jobs, control);
  }
  std::vector<SampleResult> sample(std::span<const SampleJob> jobs, const Control& control) override {
    return shared_->run(&Backend::sample, jobs, control);
  }

 private:
  std::shared_ptr<SharedBackend> shared_;
};

}  // namespace

std::shared_ptr<SharedBackend> share_backend(std::unique_ptr<Backend> backend) {
  return std::make_shared<SharedBackend>(std::move(backend));
}

std::unique_ptr<Backend> make_client(std::shared_ptr<SharedBackend> shared) {
  return std::make_unique<Client>(std::move(shared));
}

}  // namespace evinet
