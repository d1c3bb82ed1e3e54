#include <gtest/gtest.h>

#include <iostream>

#include "backend/select.hpp"
#include "evinet/error.hpp"
#include "support/problems.hpp"

namespace evinet::testing {

TEST(Plugin, TrainsAsTheReferenceDoes) {
  const TrainJob job = perceptron_job(200, 2, 2, 1);
  const auto plugin = select_backend(BackendName::cuda, {}, 1);
  EXPECT_EQ(plugin->name(), "cuda");
  EXPECT_NEAR(plugin->train({&job, 1}, {}).front().evidence.log_evidence,
              make_reference_backend(1)->train({&job, 1}, {}).front().evidence.log_evidence, 0.2);
}

}  // namespace evinet::testing

int main(int argc, char** argv) {
  constexpr int kSkipped = 77;
  ::testing::InitGoogleTest(&argc, argv);
  for (const evinet::BackendStatus& backend : evinet::survey_hardware().backends) {
    if (backend.name == "cuda" && !backend.why_unusable.empty()) {
      std::cout << "Skipped: " << backend.why_unusable << '\n';
      return kSkipped;
    }
  }
  return RUN_ALL_TESTS();
}
