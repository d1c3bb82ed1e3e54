#include "fit/checkpoint.hpp"

#include <gtest/gtest.h>

#include "backend/journal/codec.hpp"
#include "network/topology.hpp"
#include "support/scratch.hpp"

namespace evinet::testing {
namespace {

/// Gives results that depend on the job alone, and counts the jobs that reach it.
class CountingBackend final : public Backend {
 public:
  explicit CountingBackend(int& jobs, std::string_view name = "cpu") : jobs_(jobs), name_(name) {}
  [[nodiscard]] std::string_view name() const override { return name_; }
  std::vector<Evaluation> evaluate(std::span<const EvaluateJob>, const Control&) override { return {}; }

  std::vector<TrainResult> train(std::span<const TrainJob> jobs, const Control& control) override {
    std::vector<TrainResult> results;
    for (const TrainJob& job : jobs) {
      ++jobs_;
      const auto seed = static_cast<double>(job.seed);
      TrainResult result{job.network,
                         {job.budget, 1, seed, 0.5},
                         {1, 2, 3, 4, seed / 3},
                         control.stopped() ? TrainStatus::stopped : TrainStatus::unfinished};
      result.network.weights = {seed / 7, -1};
      result.network.precisions[0].alpha = seed;
      results.push_back(result);
    }
    return results;
  }

  std::vector<SampleResult> sample(std::span<const SampleJob> jobs, const Control& /*control*/) override {
    std::vector<SampleResult> results;
    for (const SampleJob& job : jobs) {
      ++jobs_;
      results.push_back({ChainStatus::finished, job.state, std::vector(job.problem->shape.weights(), 0.25F)});
    }
    return results;
  }
  std::vector<KernelResult> factorise(std::span<const KernelJob> /*jobs*/, const Control& /*control*/) override {
    return {};
  }

  std::vector<UnitResult> optimise_units(std::span<const UnitJob> jobs, const Control&) override {
    jobs_ += static_cast<int>(jobs.size());
    return std::vector<UnitResult>(jobs.size(), {{0.1, 0.2}, {3, 4}, 5, {6, 7}});
  }

 private:
  int& jobs_;
  std::string_view name_;
};

class Checkpoint : public ::testing::Test {
 protected:
  std::unique_ptr<Backend> open() {
    return with_checkpoint(std::make_unique<CountingBackend>(jobs_run), table, options);
  }

  [[nodiscard]] std::vector<TrainJob> jobs(int count) const {
    std::vector<TrainJob> made(count, {.data = data, .network = {.topology = perceptron(1, {}, 1)}, .budget = 5});
    for (int index = 0; index < count; ++index) made[index].seed = index + 1;
    return made;
  }

  /// How many of the jobs a new run on the checkpoint has to do.
  template <class Job>
  int work_for(const std::vector<Job>& batch, const Control& control = {}) {
    jobs_run = 0;
    if constexpr (std::is_same_v<Job, TrainJob>) {
      std::ignore = open()->train(batch, control);
    } else {
      std::ignore = open()->optimise_units(batch, control);
    }
    return jobs_run;
  }

  Scratch scratch;
  Table table = parse_table("x,y\n1,2\n3,4\n");
  FitOptions options{.target = {"y"}, .checkpoint = scratch.path("run")};
  DataView data{std::make_shared<const Matrix>(2, 1, 0.5), std::make_shared<const Matrix>(2, 1, 1.5), nullptr, 2};
  UnitProblem problem{data, {1, 1}, {2, 3}, Matrix(2, 1)};
  std::vector<UnitJob> units = {{.problem = &problem, .theta = {0, 1}, .budget = 3}};
  int jobs_run = 0;
};

TEST_F(Checkpoint, ReplaysWhatIsStoredAndRunsTheRest) {
  ASSERT_EQ(work_for(jobs(1500)), 1500);
  options.threads = 3;
  options.time_limit = 9;
  jobs_run = 0;
  int reported = 0;
  const auto resumed = open()->train(jobs(1502), {.finished = [&](int count) { reported += count; }});
  EXPECT_EQ(jobs_run, 2);
  EXPECT_EQ(reported, 1500);
  const auto direct = CountingBackend(jobs_run).train(jobs(1502), {});
  for (std::size_t index = 0; index < direct.size(); ++index) {
    ASSERT_EQ(resumed[index].network, direct[index].network);
    ASSERT_EQ(resumed[index].evidence.log_evidence, direct[index].evidence.log_evidence);
    ASSERT_EQ(resumed[index].progress.anchor, direct[index].progress.anchor);
    ASSERT_EQ(resumed[index].status, direct[index].status);
  }
}

TEST_F(Checkpoint, AJobThatDiffersInAnyPartIsRunAgain) {
  std::vector<TrainJob> changed(9, jobs(1)[0]);
  ASSERT_EQ(work_for(jobs(1)), 1);
  changed[0].data.inputs = std::make_shared<const Matrix>(*data.inputs);
  changed[1].data.targets = std::make_shared<const Matrix>(2, 1, 1.25);
  changed[2].data.noise_weights = data.inputs;
  changed[3].data.rows = 1;
  changed[4].network.topology.layers[1].activation = Activation::sin;
  changed[5].network.weights = {1, 2};
  changed[6].schedule.curvature.exact = true;
  changed[7].progress.steps = 1;
  changed[8].budget = 6;
  EXPECT_EQ(work_for(changed), 8) << "only the first is the same job";

  ASSERT_EQ(work_for(units), 1);
  EXPECT_EQ(work_for(units), 0);
  problem.residual[1] = 4;
  EXPECT_EQ(work_for(units), 1);
}

TEST_F(Checkpoint, StoppedJobsAreNotKept) {
  const Control stopping{.stop = [] { return true; }};
  work_for(jobs(2), stopping);
  work_for(units, stopping);
  EXPECT_EQ(count_checkpoint_results(scratch.read("run")), 0);
}

TEST_F(Checkpoint, ResumesFromAFileCutAtAnyByte) {
  work_for(jobs(2));
  const std::string whole = scratch.read("run");
  int fewest = 2;
  for (std::size_t length = 0; length < whole.size(); ++length) {
    scratch.write("run", whole.substr(0, length));
    fewest = std::min(fewest, work_for(jobs(2)));
    ASSERT_EQ(scratch.read("run"), whole) << length;
  }
  EXPECT_EQ(fewest, 1);
}

TEST_F(Checkpoint, ADamagedResultIsComputedAgain) {
  work_for(jobs(3));
  const std::string whole = scratch.read("run");
  std::string damaged = whole;
  damaged[whole.size() - 40] ^= 1;
  scratch.write("run", damaged);
  EXPECT_EQ(work_for(jobs(3)), 1);
  EXPECT_EQ(scratch.read("run"), whole);
}

TEST_F(Checkpoint, AnotherRunsFileIsRefusedAndLeftWhole) {
  work_for(jobs(2));
  const std::string whole = scratch.read("run");
  {
    const auto first = open();
    EXPECT_REFUSED(open(), "another run is using it");
  }
  options.seed = 1;
  EXPECT_REFUSED(open(), "a run without --seed 1");
  options.seed = 0;
  options.target = {"x"};
  EXPECT_REFUSED(open(), "a run with --target y");
  options.target = {"y"};
  table = parse_table("x,y\n1,2\n3,5\n");
  EXPECT_REFUSED(open(), "other data");
  EXPECT_EQ(scratch.read("run"), whole);

  for (const auto& [bytes, words] : {std::pair{"my notes\n", "not an Evinet checkpoint"},
                                     {"evinet-checkpoint 2\n", "newer Evinet"},
                                     {"evinet-checkpoint 1\nxx", "damaged"}}) {
    scratch.write("run", bytes);
    EXPECT_REFUSED(open(), words);
    EXPECT_EQ(scratch.read("run"), bytes);
  }
}

TEST_F(Checkpoint, AutoResumesARunThatNamedTheGpu) {
  static_cast<void>(
      with_checkpoint(std::make_unique<CountingBackend>(jobs_run, "cuda"), table, options)->train(jobs(2), {}));
  EXPECT_EQ(work_for(jobs(3)), 1);
  options.backend = BackendName::cpu;
  EXPECT_REFUSED(open(), "a run with --backend cuda");
}

TEST_F(Checkpoint, FormatOneStillReplays) {
  const std::string fixture = "tests/runs/fixtures/format1.checkpoint";
  if (std::getenv("EVINET_WRITE_FIXTURE") != nullptr) {
    work_for(jobs(2));
    work_for(units);
    std::ofstream(fixture, std::ios::binary) << scratch.read("run");
  }
  scratch.write("run", file_bytes(fixture));
  jobs_run = 0;
  const auto backend = open();
  EXPECT_EQ(backend->train(jobs(2), {}).at(1).network.weights, (std::vector{2.0 / 7, -1.0}));
  EXPECT_EQ(backend->optimise_units(units, {}).at(0).gradient, (std::vector{6.0, 7.0}));
  EXPECT_EQ(jobs_run, 0);
}

TEST_F(Checkpoint, FormatOneStillReplaysALegOfAChain) {
  const std::string fixture = "tests/runs/fixtures/format1-chain.checkpoint";
  const SampleProblem problem{{2, 1}, 1, 1, {{0, 2, 0}, {2, 38}}, {-1, 1}, {0}};
  const std::vector<float> ones(problem.prior().variables(), 1);
  const SampleJob job{data, &problem, {.key = 3, .steps = 5, .step_size = 0.5F}, {ones, ones}};
  if (std::getenv("EVINET_WRITE_FIXTURE") != nullptr) {
    std::ignore = open()->sample({&job, 1}, {});
    std::ofstream(fixture, std::ios::binary) << scratch.read("run");
  }
  scratch.write("run", file_bytes(fixture));
  jobs_run = 0;
  const SampleResult result = open()->sample({&job, 1}, {}).at(0);
  EXPECT_EQ(result.state, job.state);
  EXPECT_EQ(result.draw, std::vector(problem.shape.weights(), 0.25F));
  EXPECT_EQ(jobs_run, 0);
}

}  // namespace
}  // namespace evinet::testing
