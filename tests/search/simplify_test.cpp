#include "search/simplify.hpp"

#include <gtest/gtest.h>

#include "network/topology.hpp"
#include "run/race.hpp"
#include "run/starts.hpp"
#include "support/problems.hpp"

namespace evinet::testing {
namespace {

class Simplifying : public ::testing::Test {
 protected:
  /// Trains a network of five inputs on `truth`, with noise of sd 0.05, and simplifies it.
  template <class Truth>
  void train_and_simplify(std::vector<Layer> hidden, Truth truth) {
    Random random(2);
    const Matrix x = random_matrix(200, 5, random);
    Matrix t(200, 1);
    for (int row = 0; row < 200; ++row) t(row, 0) = truth(x, row) + 0.05 * random.normal();
    const TrainingSet set{{std::make_shared<Matrix>(x), std::make_shared<Matrix>(t), nullptr, 200}};
    const Search search{run, set, {.epochs = 200, .alpha = 0.1, .beta = 100}, {}, 0, 100};
    before = train_each(search, {fresh_job(search, perceptron(5, hidden, 1), 0)}).front();
    after = simplified(search, before);
  }

  std::unique_ptr<Backend> backend = make_cpu_backend(1);
  evinet::Run run{*backend, {}};
  SharedCandidate before, after;
};

TEST_F(Simplifying, ALineKeepsJustItsTrueInputs) {
  train_and_simplify({}, [](const Matrix& x, int row) { return 2 * x(row, 1) - 0.05 * x(row, 3); });
  EXPECT_EQ(used_inputs(after->network()), (std::vector{false, true, false, true, false}));
  EXPECT_NEAR(after->network().weights[1], 2, 0.015);
  EXPECT_NEAR(after->network().weights[3], -0.05, 0.015);
  EXPECT_GT(after->log_evidence, before->log_evidence);
}

TEST_F(Simplifying, ANetworkShrinksToThePlantedUnit) {
  train_and_simplify({{3, Activation::tanh}},
                     [](const Matrix& x, int row) { return std::tanh(2 * x(row, 0) - x(row, 4) + 1); });
  EXPECT_EQ(after->topology().hidden_units(), 1);
  EXPECT_EQ(used_inputs(after->network()), (std::vector{true, false, false, false, true}));
  EXPECT_EQ(live_weight_count(after->network()), 5);
}

TEST_F(Simplifying, NothingThatIsNeededGoes) {
  train_and_simplify(
      {}, [](const Matrix& x, int row) { return x(row, 0) + x(row, 1) - x(row, 2) + x(row, 3) + 0.03 * x(row, 4); });
  EXPECT_EQ(after, before);
}

}  // namespace
}  // namespace evinet::testing
