#include <gtest/gtest.h>

#include "family/family.hpp"
#include "network/topology.hpp"
#include "support/problems.hpp"

namespace evinet::testing {
namespace {

/// A linear model with fixed precisions, refitted without each row in turn.
class LeavingOut : public ::testing::Test {
 protected:
  static constexpr int kRows = 40;

  [[nodiscard]] Network at_mode(const DataView& rows) const {
    const Network start{.topology = perceptron(3, {}, rows.targets->cols),
                        .precisions = {{0.7, true}},
                        .beta = family_of(rows.likelihood).has_noise ? 9.0 : 1.0};
    const TrainJob job{.data = rows, .network = start, .schedule = {.update_every = 0, .tolerance = 0}, .budget = 40};
    return backend->train({&job, 1}, {}).front().network;
  }

  void refit_all(Likelihood likelihood, int outputs) {
    Random random(3);
    data = smooth_data(kRows, 3, outputs, likelihood, random);
    Matrix weights(kRows, outputs, 1.0);
    if (likelihood == Likelihood::gaussian) {
      for (double& weight : weights.values) weight = 0.5 + random.uniform();
    }
    data.noise_weights = std::make_shared<Matrix>(weights);
    const Network whole = at_mode(data);
    seen = backend->evaluate_one({data, &whole, {.outputs = true, .variance = true}});
    estimated = family_of(likelihood).leave_out(data, whole, seen, kRows);

    refitted = {Matrix(kRows, outputs), Matrix(kRows, outputs)};
    for (int row = 0; row < kRows; ++row) {
      Matrix others = weights;
      for (int k = 0; k < outputs; ++k) others(row, k) = 0;
      DataView without = data;
      without.noise_weights = std::make_shared<Matrix>(others);
      const Network network = at_mode(without);
      const Evaluation there = backend->evaluate_one({without, &network, {.outputs = true, .variance = true}});
      for (int k = 0; k < outputs; ++k) {
        refitted.outputs(row, k) = there.outputs(row, k);
        refitted.variance(row, k) = there.variance(row, k);
      }
    }
  }

  /// The error of the estimated outputs, over how far leaving out moves them.
  [[nodiscard]] double relative_miss() const {
    return relative_error(estimated.outputs.values, refitted.outputs.values) /
           relative_error(seen.outputs.values, refitted.outputs.values);
  }

  std::unique_ptr<Backend> backend = make_reference_backend(1);
  DataView data;
  Evaluation seen;
  MemberRows estimated, refitted;
};

TEST_F(LeavingOut, IsExactForALinearRegression) {
  refit_all(Likelihood::gaussian, 2);
  EXPECT_LT(relative_miss(), 1e-3);
  EXPECT_LT(relative_error(estimated.variance.values, refitted.variance.values), 1e-9);
}

TEST_F(LeavingOut, IsCloseForALogisticRegression) {
  refit_all(Likelihood::bernoulli, 1);
  EXPECT_LT(relative_miss(), 0.15);
  EXPECT_LT(relative_error(estimated.variance.values, refitted.variance.values), 0.15);
}

TEST_F(LeavingOut, FindsMostOfTheShiftUnderSoftmax) {
  refit_all(Likelihood::softmax, 3);
  EXPECT_LT(relative_miss(), 0.5);
}

}  // namespace
}  // namespace evinet::testing
