#include <gtest/gtest.h>

#include "backend/routed_backend.hpp"
#include "support/problems.hpp"

namespace evinet::testing {
namespace {

constexpr int kTooManyRows = 100'000'000;

/// Does nothing but sign its name.
class Signer final : public Backend {
 public:
  Signer(std::string_view name, std::string_view& signature) : name_(name), signature_(signature) {}

  [[nodiscard]] std::string_view name() const override { return name_; }
  [[nodiscard]] int preferred_batch() const override { return name_ == "cuda" ? 2048 : 1; }
  std::vector<TrainResult> train(std::span<const TrainJob> /*jobs*/, const Control& /*control*/) override {
    signature_ = name_;
    return {};
  }
  std::vector<Evaluation> evaluate(std::span<const EvaluateJob> /*jobs*/, const Control& /*control*/) override {
    signature_ = name_;
    return {};
  }
  std::vector<SampleResult> sample(std::span<const SampleJob> /*jobs*/, const Control& /*control*/) override {
    signature_ = name_;
    return {};
  }
  std::vector<KernelResult> factorise(std::span<const KernelJob> /*jobs*/, const Control& /*control*/) override {
    signature_ = name_;
    return {};
  }
  std::vector<UnitResult> optimise_units(std::span<const UnitJob> jobs, const Control& /*control*/) override {
    if (name_ == "cuda" && jobs.front().problem->data.rows == kTooManyRows) throw std::runtime_error("no memory");
    signature_ = name_;
    return {};
  }

 private:
  std::string_view name_;
  std::string_view& signature_;
};

class Routing : public ::testing::Test {
 protected:
  /// Who trains so many networks of 201 weights for 20 steps.
  std::string_view trainer(int networks, int rows, Curvature curvature = {}) {
    job.data.rows = rows;
    job.schedule.curvature = curvature;
    job.budget = 20;
    static_cast<void>(routed->train(std::vector(networks, job), {}));
    return signature;
  }

  std::string_view evaluator(int networks, int rows, Wanted wanted) {
    job.data.rows = rows;
    static_cast<void>(routed->evaluate(std::vector<EvaluateJob>(networks, {job.data, &job.network, wanted}), {}));
    return signature;
  }

  TrainJob job = perceptron_job(1, 8, 20, 1);
  std::optional<Processor> gpu = gpu_of(132, false);
  int starts = 0;
  std::string_view signature;
  std::unique_ptr<Backend> routed = make_routed_backend({std::make_unique<Signer>("cpu", signature), cpu_of(16)}, [&] {
    ++starts;
    return gpu ? Destination{std::make_unique<Signer>("cuda", signature), *gpu} : Destination{};
  });
};

TEST_F(Routing, NoNumberOfSmallCallsStartsTheGpu) {
  for (int call = 0; call < 2000; ++call) ASSERT_EQ(trainer(24, 200), "cpu");
  EXPECT_EQ(starts, 0);
  EXPECT_EQ(routed->name(), "cpu");
}

TEST_F(Routing, MiddlingCallsStartTheGpuOnceTheyWouldHaveRepaidIt) {
  EXPECT_EQ(trainer(256, 1000), "cpu");
  for (int call = 0; call < 100; ++call) trainer(256, 1000);
  EXPECT_EQ(signature, "cuda");
  EXPECT_EQ(starts, 1);
}

TEST_F(Routing, EachCallGoesWhereItsShapesRunSooner) {
  EXPECT_EQ(trainer(16384, 1000), "cuda");
  EXPECT_EQ(trainer(4, 1000), "cpu");
  EXPECT_EQ(trainer(4, 1'000'000), "cuda");
  EXPECT_EQ(evaluator(4, 1000, {.gradient = true}), "cpu");
  EXPECT_EQ(evaluator(4, 1'000'000, {.evidence = true}), "cuda");
  EXPECT_EQ(evaluator(4, 1'000'000, {.units = true}), "cpu");
  const UnitProblem problem{.data = {.rows = 1000}};
  static_cast<void>(routed->optimise_units(std::vector<UnitJob>(16, {&problem, {}, {0, 0}, {}, 30}), {}));
  EXPECT_EQ(signature, "cpu");
  EXPECT_EQ(routed->name(), "cuda");
  EXPECT_EQ(routed->preferred_batch(), 1);
}

TEST_F(Routing, OnlyLargeKernelMatricesGoToTheGpu) {
  EXPECT_EQ(trainer(16384, 1000), "cuda");
  const Kernel kernel{.ends = {1, 2}, .rates = {1, 1}, .shares = {0.5}};
  for (const auto& [rows, expected] : {std::pair{40, "cpu"}, {3000, "cuda"}}) {
    static_cast<void>(routed->factorise(std::vector<KernelJob>(4, {{.rows = rows}, kernel}), {}));
    EXPECT_EQ(signature, expected);
  }
}

TEST_F(Routing, WorkInDoubleStaysOffAGpuThatIsSlowInIt) {
  gpu = gpu_of(128, true);
  EXPECT_EQ(trainer(16384, 1000, {.exact = true}), "cpu");
  EXPECT_EQ(routed->name(), "cpu");
  EXPECT_EQ(trainer(16384, 1000), "cuda");
}

TEST_F(Routing, TheCpuTakesOverFromAGpuThatFails) {
  EXPECT_EQ(trainer(16384, 1000), "cuda");
  const UnitProblem problem{.data = {.rows = kTooManyRows}};
  static_cast<void>(routed->optimise_units(std::vector<UnitJob>(16, {&problem, {}, {0, 0}, {}, 30}), {}));
  EXPECT_EQ(signature, "cpu");
  EXPECT_EQ(trainer(16384, 1000), "cpu");
}

TEST_F(Routing, AMissingGpuIsLookedForOnce) {
  gpu.reset();
  EXPECT_EQ(trainer(16384, 1000), "cpu");
  EXPECT_EQ(trainer(16384, 1000), "cpu");
  EXPECT_EQ(starts, 1);
}

}  // namespace
}  // namespace evinet::testing
