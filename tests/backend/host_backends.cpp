#include <hwy/targets.h>

#include "backend/backends.hpp"
#include "support/problems.hpp"

namespace evinet::testing {

std::vector<BackendCase> backends_under_test() {
  std::vector<BackendCase> cases = {{"reference", [] { return make_reference_backend(2); }}};
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    const auto make = [target]() -> std::unique_ptr<Backend> {
      hwy::SetSupportedTargetsForTest(target | HWY_STATIC_TARGET);
      auto backend = cpu_simd_target() == hwy::TargetName(target) ? make_cpu_backend(2) : nullptr;
      hwy::SetSupportedTargetsForTest(0);
      return backend;
    };
    if (make()) cases.push_back({std::string("cpu_") + hwy::TargetName(target), make});
  }
  return cases;
}

TEST(CpuBackend, SharingOutRowsChangesNoBit) {
  TrainJob job = perceptron_job(10'000, 3, 14, 1);
  job.budget = 14;
  const TrainResult alone = make_cpu_backend(1)->train({&job, 1}, {}).front();
  ASSERT_EQ(alone.status, TrainStatus::unfinished);
  for (const int threads : {2, 5}) {
    const TrainResult shared = make_cpu_backend(threads)->train({&job, 1}, {}).front();
    EXPECT_EQ(shared.network, alone.network);
    EXPECT_EQ(shared.evidence.log_evidence, alone.evidence.log_evidence);
  }
}

}  // namespace evinet::testing
