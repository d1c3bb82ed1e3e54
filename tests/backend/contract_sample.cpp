#include <array>

#include "backend/backends.hpp"
#include "backend/chain_problems.hpp"

namespace evinet::testing {
namespace {

class Sample : public BackendTest {
 protected:
  SampleResult sample(const SampleJob& job) { return backend->sample({&job, 1}, {}).front(); }

  static void expect_near(const std::vector<float>& actual, const std::vector<float>& expected) {
    ASSERT_EQ(actual.size(), expected.size());
    for (int i = 0; i < actual.size(); ++i)
      ASSERT_NEAR(actual[i], expected[i], 2e-3 * (1 + std::fabs(expected[i]))) << i;
  }
};

TEST_P(Sample, AMixedBatchMatchesTheReference) {
  const std::array problems = {ChainProblem(Likelihood::gaussian, 2, 75), ChainProblem(Likelihood::bernoulli, 1, 9),
                               ChainProblem(Likelihood::softmax, 35, 20)};
  std::vector<SampleJob> jobs = {problems[0].job(3), problems[1].job(4), problems[2].job(2), problems[1].job(1, 2)};
  jobs[1].data.noise_weights = nullptr;
  jobs[1].leg.first_step = 7;
  const std::vector<SampleResult> expected = reference->sample(jobs, {});
  const std::vector<SampleResult> actual = backend->sample(jobs, {});
  for (int index = 0; index < jobs.size(); ++index) {
    ASSERT_EQ(actual[index].status, ChainStatus::finished);
    expect_near(actual[index].state.position, expected[index].state.position);
    expect_near(actual[index].state.information, expected[index].state.information);
    expect_near(actual[index].draw, expected[index].draw);
  }
  EXPECT_EQ(sample(jobs[1]).state, actual[1].state);
}

TEST_P(Sample, LongBatchesAndLongTablesMatchTheReference) {
  // The cpu back end cuts the first's batches into parts, and has no room to keep the second's arranged.
  for (const auto& [rows, batches] : {std::pair{401, 2}, {300'000, 30'000}}) {
    const ChainProblem own(Likelihood::gaussian, 1, rows);
    SampleJob job = own.job(3);
    job.leg.batches = batches;
    expect_near(sample(job).state.position, reference->sample({&job, 1}, {}).front().state.position);
  }
}

TEST_P(Sample, AChainKnowsNothingOfItsFold) {
  const ChainProblem own(Likelihood::gaussian, 1, 12);
  SampleJob job = own.job(2);
  const ChainState plain = sample(job).state;
  for (const auto& [row, seen] : {std::pair{4, false}, {5, true}, {10, true}, {12, false}}) {
    auto changed = std::make_shared<Matrix>(*own.data.targets);
    (*changed)(row, 0) += 5;
    job.data.targets = changed;
    EXPECT_EQ(sample(job).state != plain, seen) << row;
  }
}

TEST_P(Sample, DivergingAndStoppingAreStatuses) {
  const ChainProblem own(Likelihood::gaussian, 1, 6);
  std::vector<SampleJob> jobs(2, own.job(3));
  jobs[0].leg.step_size = 300;
  const std::vector<SampleResult> results = backend->sample(jobs, {});
  EXPECT_EQ(results[0].status, ChainStatus::diverged);
  EXPECT_EQ(results[1].state, sample(jobs[1]).state);
  EXPECT_EQ(backend->sample(jobs, {.stop = [] { return true; }})[1].status, ChainStatus::stopped);
}

EVINET_FOR_EACH_BACKEND(Sample);

}  // namespace
}  // namespace evinet::testing
