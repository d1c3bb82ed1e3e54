#include "backend/shared_backend.hpp"

#include <gtest/gtest.h>

#include <future>
#include <latch>
#include <thread>

#include "backend/chain_problems.hpp"

namespace evinet::testing {
namespace {

/// The cpu back end, which calls `before` with the size of each batch of chains.
class Watched final : public Backend {
 public:
  explicit Watched(std::function<void(std::size_t)> before) : before_(std::move(before)) {}
  [[nodiscard]] std::string_view name() const override { return "watched"; }
  std::vector<TrainResult> train(std::span<const TrainJob>, const Control&) override {
    throw std::runtime_error("full");
  }
  std::vector<Evaluation> evaluate(std::span<const EvaluateJob>, const Control&) override { return {}; }
  std::vector<UnitResult> optimise_units(std::span<const UnitJob>, const Control&) override { return {}; }
  std::vector<KernelResult> factorise(std::span<const KernelJob>, const Control&) override { return {}; }
  std::vector<SampleResult> sample(std::span<const SampleJob> jobs, const Control& control) override {
    before_(jobs.size());
    return cpu_->sample(jobs, control);
  }

 private:
  std::function<void(std::size_t)> before_;
  std::unique_ptr<Backend> cpu_ = make_cpu_backend(1);
};

TEST(SharedBackend, CallsThatWaitShareABatchAndOneFitsStopIsItsOwn) {
  constexpr int kFits = 4;
  const ChainProblem own(Likelihood::gaussian, 1, 10);
  std::size_t largest = 0;
  const auto shared = share_backend(std::make_unique<Watched>([&](std::size_t jobs) {
    largest = std::max(largest, jobs);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }));
  // Calls meet only by chance, so there are rounds until they have.
  for (int round = 0; round < 200 && largest < kFits - 1; ++round) {
    std::latch ready(kFits);
    std::vector<std::future<SampleResult>> results(kFits);
    for (int fit = 0; fit < kFits; ++fit) {
      results[fit] = std::async(std::launch::async, [&, fit] {
        const SampleJob job = own.job(2, fit);
        ready.arrive_and_wait();
        return make_client(shared)->sample({&job, 1}, {.stop = [fit] { return fit == 2; }}).front();
      });
    }
    for (int fit = 0; fit < kFits; ++fit) {
      const SampleJob job = own.job(2, fit);
      EXPECT_EQ(results[fit].get().draw,
                fit == 2 ? std::vector<float>() : make_cpu_backend(1)->sample({&job, 1}, {})[0].draw);
    }
  }
  EXPECT_GE(largest, kFits - 1);
  EXPECT_THROW(std::ignore = make_client(shared)->train({}, {}), std::runtime_error);
  EXPECT_TRUE(make_client(shared)->evaluate({}, {}).empty());
}

}  // namespace
}  // namespace evinet::testing
