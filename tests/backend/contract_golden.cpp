#include <fstream>
#include <nlohmann/json.hpp>

#include "backend/backends.hpp"
#include "backend/host/laplace.hpp"
#include "network/topology.hpp"
#include "support/problems.hpp"

namespace evinet::testing {
namespace {

using Golden = BackendTest;
using nlohmann::json;

Matrix golden_matrix(const json& rows) {
  Matrix matrix(static_cast<int>(rows.size()), static_cast<int>(rows[0].size()));
  for (int row = 0; row < matrix.rows; ++row) {
    for (int col = 0; col < matrix.cols; ++col) matrix(row, col) = rows[row][col];
  }
  return matrix;
}

Problem golden_problem(const json& golden) {
  Network network{.weights = golden["parameters"], .precisions = {{golden["alpha"]}}, .beta = golden["beta"]};
  for (const json& layer : golden["layers"]) {
    network.topology.layers[network.topology.count++] = {layer["size"],
                                                         *activation_named(layer["activation"].get<std::string>())};
  }
  for (const json& pair : golden["connections"])
    network.topology.layers[pair[1].get<int>()].sources |= 1 << pair[0].get<int>();
  const Likelihood likelihood = golden["likelihood"] == "gaussian"    ? Likelihood::gaussian
                                : golden["likelihood"] == "bernoulli" ? Likelihood::bernoulli
                                                                      : Likelihood::softmax;
  return {{std::make_shared<Matrix>(golden_matrix(golden["X"])), std::make_shared<Matrix>(golden_matrix(golden["T"])),
           nullptr, static_cast<int>(golden["X"].size()), likelihood},
          network};
}

constexpr double kGoldenTolerance = 1e-9;

void expect_golden_evidence(const Problem& problem, const Evaluation& actual, const json& expected) {
  const Evidence& evidence = actual.evidence;
  EXPECT_LT(relative_error(actual.eigenvalues, expected["eigenvalues"].get<std::vector<double>>()), kGoldenTolerance);
  EXPECT_NEAR(evidence.gamma, expected["gamma"], kGoldenTolerance);
  EXPECT_NEAR(evidence.log_det, expected["ln_det_A"], kGoldenTolerance);
  EXPECT_NEAR(evidence.log_evidence, expected["log_evidence"], kGoldenTolerance);

  const bool regression = problem.data.likelihood == Likelihood::gaussian;
  const double values = host::target_values(problem.data, problem.network.topology);
  const double dropped_constant = regression ? values * std::log(2 * kPi) / 2 : 0;
  EXPECT_NEAR(
      evidence.log_evidence + dropped_constant + hyperparameter_width(problem.data.likelihood, evidence.gamma, values),
      expected["fitness"], kGoldenTolerance);

  Network updated = problem.network;
  host::update_precisions(updated, {}, problem.data, {evidence, actual.shares});
  EXPECT_NEAR(updated.precisions[0].alpha, expected["alpha_new"], kGoldenTolerance);
  EXPECT_NEAR(updated.beta, expected.value("beta_new", 1.0), kGoldenTolerance);
}

TEST_P(Golden, MatchesEveryCaseOfTheEvidenceFile) {
  const json file = json::parse(std::ifstream("tests/golden/evidence_golden.json"));
  ASSERT_EQ(file["cases"].size(), 9);
  for (const json& golden : file["cases"]) {
    const Problem problem = golden_problem(golden);
    const json& expected = golden["expected"];
    ASSERT_TRUE(is_valid(problem.network.topology));
    for (const bool exact : {false, true}) {
      SCOPED_TRACE(golden["name"].get<std::string>() + (exact ? ", exact" : ", Gauss-Newton"));
      const Evaluation actual = backend->evaluate_one(
          {problem.data,
           &problem.network,
           {.outputs = true, .gradient = true, .curvature = true, .eigenvalues = true, .evidence = true},
           {exact, file["eigenvalue_floor"]}});
      ASSERT_TRUE(actual.finite);
      EXPECT_LT(relative_error(actual.outputs.values, golden_matrix(expected["outputs"]).values), kGoldenTolerance);
      EXPECT_NEAR(actual.data_error, expected["E_D"], kGoldenTolerance);
      EXPECT_NEAR(actual.evidence.penalty / problem.network.precisions[0].alpha, expected["E_W"], kGoldenTolerance);
      EXPECT_LT(relative_error(actual.gradient, expected["gradient"].get<std::vector<double>>()), kGoldenTolerance);
      EXPECT_LT(
          relative_error(actual.curvature.values, golden_matrix(expected[exact ? "hessian" : "gauss_newton"]).values),
          kGoldenTolerance);
      expect_golden_evidence(problem, actual, expected["evidence"][exact ? "exact" : "gauss_newton"]);
    }
  }
}

TEST_P(Golden, TrainingFindsThePosteriorModes) {
  const json file = json::parse(std::ifstream("tests/golden/evidence_golden.json"));
  int modes = 0;
  for (const json& golden : file["cases"]) {
    if (!golden["at_posterior_mode"]) continue;
    ++modes;
    const Problem problem = golden_problem(golden);
    for (const Optimizer optimizer : {Optimizer::levenberg_marquardt, Optimizer::conjugate_gradient}) {
      TrainJob job{
          .data = problem.data,
          .network = problem.network,
          .schedule = {.optimizer = optimizer, .curvature = {true, 1e-6}, .update_every = 0, .tolerance = 1e-5},
          .budget = 100};
      for (double& weight : job.network.weights) weight += 0.2;
      const TrainResult result = train(job);
      EXPECT_EQ(result.status, TrainStatus::converged);
      EXPECT_LT(relative_error(result.network.weights, problem.network.weights), 1e-3);
      EXPECT_NEAR(result.evidence.log_evidence, golden["expected"]["evidence"]["exact"]["log_evidence"], 1e-2);
    }
  }
  EXPECT_EQ(modes, 2);
}

EVINET_FOR_EACH_BACKEND(Golden);

}  // namespace
}  // namespace evinet::testing
