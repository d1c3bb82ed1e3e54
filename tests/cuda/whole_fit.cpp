#include <gtest/gtest.h>

#include <cmath>

#include "cuda_backend.hpp"
#include "fit/pipeline.hpp"
#include "rules/random.hpp"

namespace evinet::testing {
namespace {

/// A smooth step in one input, with noise of sd 0.1; or, as a class, whether that is positive.
Table step_table(int rows, std::uint64_t seed, bool classes) {
  Random random(seed);
  std::string text = "x,idle,y\n";
  for (int row = 0; row < rows; ++row) {
    const double x = random.normal();
    const double y = std::tanh(2 * x - 0.5) + 0.1 * random.normal();
    text += std::to_string(x) + "," + std::to_string(random.normal()) + ",";
    text += classes ? (y > 0 ? "high\n" : "low\n") : std::to_string(y) + "\n";
  }
  return parse_table(text);
}

void expect_as_good_as_the_cpu(bool classes) {
  FitOptions options{.method = Method::automatic, .population = 8, .generations = 2, .max_weights = 16};
  options.target = {"y"};
  options.preset = Preset::fast;
  options.threads = 1;
  options.members = 2;
  const Table table = step_table(60, 1, classes);
  const Model model = fit_with([] { return gpu::make_cuda_backend({}); }, table, options);
  const Model expected = fit_with([] { return make_cpu_backend(1); }, table, options);
  const Summary actual = model.summary();
  EXPECT_EQ(actual.backend, "cuda");
  EXPECT_EQ(actual.stop_reason, "finished");
  const Table fresh = step_table(500, 2, classes);
  const auto loss = [&](const Model& own) {
    const Metrics metrics = own.evaluate(fresh, {.members = 1, .threads = 1});
    return classes ? metrics.classes.value().log_loss : -metrics.targets.at(0).log_likelihood;
  };
  // Rounding sends the two searches different ways. Seeds differ by 0.05, and a constant is worse by 0.6 or more.
  EXPECT_NEAR(loss(model), loss(expected), 0.1);
  EXPECT_EQ(actual.relevance.at(0).name, "x");
  if (!classes) {
    // For classes, the evidence of a taught network moves by up to 8 nats with the seed.
    EXPECT_NEAR(actual.log_evidence, expected.summary().log_evidence, 3);
    EXPECT_NEAR(actual.noise_sd.at(0), 0.1, 0.03);
  }
}

TEST(CudaFit, FitsARegressionByTheDefaultMethod) { expect_as_good_as_the_cpu(false); }
TEST(CudaFit, FitsClassesByTheDefaultMethod) { expect_as_good_as_the_cpu(true); }

}  // namespace
}  // namespace evinet::testing
