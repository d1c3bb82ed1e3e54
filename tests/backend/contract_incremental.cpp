#include <fstream>
#include <nlohmann/json.hpp>

#include "backend/backends.hpp"
#include "search/sparse/sparse_model.hpp"
#include "support/problems.hpp"

namespace evinet::testing {
namespace {

using Numbers = std::vector<double>;

/// The file gives 15 digits. Central differences keep about half of them.
constexpr double kIncrementalTolerance = 1e-8;
constexpr double kDifferenceTolerance = 1e-5;
constexpr double kDifferenceStep = 1e-4;

template <class Function>
Numbers central_differences(const Numbers& point, Function function) {
  Numbers slopes;
  for (int i = 0; i < point.size(); ++i) {
    Numbers above = point;
    Numbers below = point;
    above[i] += kDifferenceStep;
    below[i] -= kDifferenceStep;
    slopes.push_back((function(above) - function(below)) / (2 * kDifferenceStep));
  }
  return slopes;
}

std::shared_ptr<Matrix> as_column(const Numbers& values) {
  auto column = std::make_shared<Matrix>(static_cast<int>(values.size()), 1);
  column->values = values;
  return column;
}

/// The file lists the output bias first.
Numbers bias_first(Numbers values) {
  std::rotate(values.begin(), values.end() - 1, values.end());
  return values;
}

void expect_numbers(const Numbers& actual, const nlohmann::json& expected, const char* field,
                    double tolerance = kIncrementalTolerance) {
  EXPECT_LT(relative_error(actual, expected.at(field).get<Numbers>()), tolerance) << field;
}

void expect_number(double actual, const nlohmann::json& expected, const char* field,
                   double tolerance = kIncrementalTolerance) {
  const double value = expected.at(field);
  EXPECT_NEAR(actual, value, tolerance * (1 + std::abs(value))) << field;
}

/// One case of incremental_golden.json, fitted on one back end.
class IncrementalCase {
 public:
  IncrementalCase(Backend& backend, const nlohmann::json& golden)
      : run_(backend, {}), golden_(golden), c_(golden["c"]) {
    const int rows = static_cast<int>(golden["X"].size());
    auto inputs = std::make_shared<Matrix>(rows, 2);
    for (int row = 0; row < rows; ++row) {
      for (int col = 0; col < inputs->cols; ++col) (*inputs)(row, col) = golden["X"][row][col];
    }
    const bool regression = golden["likelihood"] == "gaussian";
    const DataView data{inputs, as_column(golden["T"]), nullptr, rows,
                        regression ? Likelihood::gaussian : Likelihood::bernoulli};
    SparseParameters start{.beta = regression ? golden["beta"].get<double>() : 1.0};
    for (const auto& unit : golden["units"]) {
      start.units.push_back(sparse_unit(run_, data, Activation::tanh, unit["theta"], unit["alpha"]));
    }
    model_ = refit(run_, data, start).value();

    const UnitProblem problem = new_unit_problem(model_);
    Numbers t_hat = model_.at_mode.outputs.values;
    for (int row = 0; row < rows; ++row) t_hat[row] += problem.residual[row] / problem.precision[row];
    frozen_ = {inputs, as_column(t_hat), as_column(problem.precision), rows};
  }

  void expect_posterior() {
    const auto& expected = golden_["expected"];
    expect_number(kSparseBiasAlpha, golden_, "bias_alpha");
    expect_numbers(frozen_.noise_weights->values, expected, "B");
    expect_numbers(frozen_.targets->values, expected, "t_hat");
    expect_numbers(bias_first(model_.linear.weights), expected, "mu");
    expect_numbers(bias_first(model_.at_mode.shares), expected, "gamma");
    const Matrix sigma = posterior_covariance(model_);
    for (int col = 0; col < sigma.cols; ++col) {
      const Numbers actual = bias_first({sigma.column(col).begin(), sigma.column(col).end()});
      EXPECT_LT(relative_error(actual, expected["Sigma"][(col + 1) % sigma.cols].get<Numbers>()),
                kIncrementalTolerance);
    }
    expect_number(model_.at_mode.evidence.gamma, expected, "trace_S");
    expect_number(model_.objective(0), expected, "log_marginal_likelihood");
    expect_number(model_.objective(c_), expected, "objective");
    double normaliser = 0;
    for (const double precision : frozen_.noise_weights->values) normaliser += std::log(precision) / 2;
    expect_number(frozen(model_.parameters.units).objective(0) + normaliser, expected,
                  "gaussian_log_marginal_likelihood");

    if (model_.data.likelihood != Likelihood::gaussian) return;
    expect_number(smoother_squared_trace(model_), expected, "trace_S_squared");
    expect_number(sparse_beta(model_, c_), expected, "beta_new");
    const Numbers by_beta = central_differences({model_.parameters.beta}, [&](const Numbers& beta) {
      return refit(run_, model_.data, {model_.parameters.units, 0, beta[0]}).value().objective(c_);
    });
    expect_number(by_beta[0], expected, "d_objective_d_beta", kDifferenceTolerance);
  }

  void expect_units() {
    for (int unit = 0; unit < model_.size(); ++unit) {
      SCOPED_TRACE("unit " + std::to_string(unit));
      std::vector<SparseUnit> others = model_.parameters.units;
      others.erase(others.begin() + unit);
      expect_unit(own_unit_problem(model_, unit), others, golden_["units"][unit], golden_["expected"]["units"][unit]);
    }
    for (int unit = 0; unit < golden_["candidates"].size(); ++unit) {
      SCOPED_TRACE("candidate " + std::to_string(unit));
      expect_unit(new_unit_problem(model_), model_.parameters.units, golden_["candidates"][unit],
                  golden_["expected"]["candidates"][unit]);
    }
  }

 private:
  /// The Gaussian model with B and t-hat held at the case's.
  SparseModel frozen(std::vector<SparseUnit> units) { return refit(run_, frozen_, {std::move(units)}).value(); }

  UnitResult scored(const UnitProblem& problem, const Numbers& theta, double alpha) {
    const UnitJob job{&problem, Activation::tanh, theta, {alpha, c_}};
    return run_.optimise_units({&job, 1}).front();
  }

  void expect_unit(const UnitProblem& problem, const std::vector<SparseUnit>& others, const nlohmann::json& unit,
                   const nlohmann::json& expected) {
    const Numbers theta = unit["theta"];
    const double alpha = unit["alpha"];
    const UnitResult result = scored(problem, theta, alpha);
    expect_number(result.factors.s, expected, "s");
    expect_number(result.factors.q, expected, "q");
    const auto s = [&](const Numbers& at) { return scored(problem, at, alpha).factors.s; };
    const auto q = [&](const Numbers& at) { return scored(problem, at, alpha).factors.q; };
    expect_numbers(central_differences(theta, s), expected, "ds_dtheta", kDifferenceTolerance);
    expect_numbers(central_differences(theta, q), expected, "dq_dtheta", kDifferenceTolerance);

    const auto& paper = expected["paper"];
    expect_number(result.value, paper, "l");
    expect_numbers(result.gradient, paper, "gradient");
    const std::optional<double> best = best_alpha(result.factors, c_);
    ASSERT_EQ(best.has_value(), !paper["optimal_alpha"].is_null());
    if (best) expect_number(*best, paper, "optimal_alpha");
    expect_number(best ? scored(problem, theta, *best).value : 0, paper, "optimal_l");

    // The exact gain is the difference between two refitted models, and p follows from their tr S.
    const SparseModel without = frozen(others);
    const auto with = [&](const Numbers& at, double precision) {
      std::vector<SparseUnit> units = others;
      units.push_back(sparse_unit(run_, frozen_, Activation::tanh, at, precision));
      return frozen(units);
    };
    const auto p = [&](const Numbers& at) {
      return (with(at, alpha).at_mode.evidence.gamma - without.at_mode.evidence.gamma) * (alpha + s(at));
    };
    const auto gain = [&](const Numbers& at) { return with(at, alpha).objective(c_) - without.objective(c_); };
    expect_number(p(theta), expected, "p");
    expect_numbers(central_differences(theta, p), expected, "dp_dtheta", kDifferenceTolerance);

    const auto& exact = expected["exact"];
    expect_number(gain(theta), exact, "l");
    expect_numbers(central_differences(theta, gain), exact, "gradient", kDifferenceTolerance);
    const std::optional<double> exact_best = best_alpha(result.factors, c_ * p(theta) / result.factors.s);
    ASSERT_EQ(exact_best.has_value(), !exact["optimal_alpha"].is_null());
    if (exact_best) expect_number(*exact_best, exact, "optimal_alpha");
    expect_number(exact_best ? with(theta, *exact_best).objective(c_) - without.objective(c_) : 0, exact, "optimal_l");
  }

  Run run_;
  const nlohmann::json& golden_;
  double c_;
  SparseModel model_;
  DataView frozen_;
};

using Incremental = BackendTest;

TEST_P(Incremental, MatchesEveryCaseOfTheGoldenFile) {
  const auto file = nlohmann::json::parse(std::ifstream("tests/golden/incremental_golden.json"));
  ASSERT_EQ(file["cases"].size(), 3);
  for (const auto& golden : file["cases"]) {
    SCOPED_TRACE(golden["name"].get<std::string>());
    IncrementalCase fitted(*backend, golden);
    fitted.expect_posterior();
    fitted.expect_units();
  }
}

TEST_P(Incremental, AModelWithoutUnitsIsTheShrunkMean) {
  evinet::Run run(*backend, {});
  const DataView data{std::make_shared<Matrix>(3, 2), as_column({1, 2, 6}), nullptr, 3};
  const SparseModel model = refit(run, data, {.beta = 2}).value();
  EXPECT_NEAR(model.parameters.bias, 2 * 9 / (2 * 3 + kSparseBiasAlpha), kIncrementalTolerance);
}

EVINET_FOR_EACH_BACKEND(Incremental);

}  // namespace
}  // namespace evinet::testing
