// Rows that are not independent, or do not count alike.
#include <numeric>

#include "rules/activation.hpp"
#include "samples.hpp"

namespace evinet::testing {
namespace {

FitOptions fast_options() { return options_for(Method::automatic, Preset::fast); }

double estimate(const Model& model, const std::string& name) {
  const std::vector<Score> scores = model.summary().leave_one_out;
  return std::ranges::find(scores, name, &Score::name)->value;
}

/// Subjects numbered from `first`, each with an input a and an error of its own; b differs from day to day.
struct Subjects {
  int count = 40;
  int days = 11;
  int first = 1;
  double between = 1;
  std::function<double(double, Random&)> draw = [](double mean, Random& random) {
    return mean + 0.3 * random.normal();
  };
  bool b_varies = true;

  [[nodiscard]] Table table(std::uint64_t seed) const {
    Random random(seed);
    std::vector<NamedColumn> columns;
    for (const char* name : {"subject", "a", "b", "y"}) columns.push_back({name, std::vector<double>()});
    for (int subject = first; subject < first + count; ++subject) {
      Random own(subject);
      const double a = own.uniform();
      const double error = between * own.normal();
      const double usual = own.uniform();
      for (int day = 0; day < days; ++day) {
        const double b = b_varies ? random.uniform() : usual;
        for (int col = 0; const double value : {1.0 * subject, a, b, draw(2 * a - b + error, random)}) {
          numbers(columns[col++]).push_back(value);
        }
      }
    }
    return Table(columns);
  }
  [[nodiscard]] Table strangers() const { return Subjects{2000, 1, 100'000, between, draw, b_varies}.table(9); }
};

FitOptions by_subject() {
  FitOptions options = fast_options();
  options.group = "subject";
  return options;
}

TEST(Groups, KnownOnesGetTheirOwnEffectAndNewOnesAnHonestEstimate) {
  const Subjects subjects;
  const Model model = Model::from_json(fit(subjects.table(1), by_subject()).to_json());
  const TargetMetrics known = metrics_on(model, subjects.table(2));
  EXPECT_NEAR(known.rmse, 0.3 * std::sqrt(1 + 1.0 / 11), 0.02);
  EXPECT_NEAR(known.coverage, 0.95, 0.03);
  const TargetMetrics unknown = metrics_on(model, subjects.strangers());
  EXPECT_LT(unknown.rmse, 1.15);
  EXPECT_NEAR(unknown.coverage, 0.95, 0.04);
  EXPECT_NEAR(estimate(model, "rmse"), unknown.rmse, 0.25);
}

TEST(Groups, LeavingOneOutIsRefittingWithoutIt) {
  const Subjects subjects{.count = 20, .days = 5};
  const Table table = subjects.table(1);
  FitOptions options = by_subject();
  options.method = Method::fixed;
  options.layers = "none";
  double squares = 0;
  for (int subject = 0; subject < subjects.count; ++subject) {
    std::array<std::vector<int>, 2> parts;
    for (int row = 0; row < table.rows(); ++row) parts.at(row / subjects.days == subject ? 1 : 0).push_back(row);
    squares += square(metrics_on(fit(table.select_rows(parts[0]), options), table.select_rows(parts[1])).rmse);
  }
  EXPECT_NEAR(estimate(fit(table, options), "rmse") / std::sqrt(squares / subjects.count), 1, 0.04);
}

TEST(Groups, ThoseBeyondTheSampleGetTheirEffectsToo) {
  const Subjects subjects{.count = 1500, .days = 4};
  const TargetMetrics known = metrics_on(fit(subjects.table(1), by_subject()), subjects.table(2));
  EXPECT_NEAR(known.rmse, 0.3 * std::sqrt(1.25), 0.015);
  EXPECT_NEAR(known.coverage, 0.95, 0.015);
}

TEST(Groups, MultiplyAPositiveTarget) {
  const Subjects subjects{
      .count = 80, .days = 6, .between = 0.6, .draw = [](double eta, Random& r) {
        return r.chance(0.1) ? 0 : -std::exp(eta) * std::log(r.uniform() * r.uniform() * r.uniform()) / 3;
      }};
  const Model model = fit(subjects.table(1), by_subject());
  EXPECT_EQ(model.summary().target_kinds.at(0), "positive");
  const Table strangers = subjects.strangers();
  const std::vector<double> means = model.predict(strangers).targets[0].mean;
  EXPECT_NEAR(
      std::reduce(means.begin(), means.end()) / std::reduce(strangers.numbers(3).begin(), strangers.numbers(3).end()),
      1, 0.2);
  EXPECT_GT(metrics_on(model, strangers).coverage, 0.94);
  EXPECT_GT(metrics_on(model, subjects.table(2)).coverage, 0.94);
}

TEST(Groups, ShiftAClassesOdds) {
  const Subjects subjects{.between = 2,
                          .draw = [](double logit, Random& r) { return r.chance(logistic(logit)) ? 1.0 : 0.0; }};
  const Model model = Model::from_json(fit(subjects.table(1), by_subject()).to_json());
  const double unknown = model.evaluate(subjects.strangers()).classes->log_loss;
  EXPECT_LT(unknown, 0.72);
  EXPECT_NEAR(estimate(model, "log_loss"), unknown, 0.06);
  EXPECT_LT(model.evaluate(subjects.table(2)).classes->log_loss, 0.54);
}

TEST(Groups, ANumberThatLabelsThemDrawsAWarningAndADayDoesNot) {
  EXPECT_TRUE(mentions(fit(Subjects().table(1), fast_options()).summary().warnings, "--group"));
  std::vector<NamedColumn> columns = sample_columns(
      400, 1, 1, [](const Inputs& x, Random& r) { return std::sin(std::floor(24 * x[0]) / 2) + 0.1 * r.normal(); });
  for (double& x : numbers(columns[0])) x = std::floor(24 * x);
  EXPECT_FALSE(mentions(fit(Table(columns), fast_options()).summary().warnings, "--group"));
}

TEST(Replicates, AreNoWorseThanOneReadingWithNoOptionGiven) {
  Subjects specimens{30, 3, 1, 0.3, [](double mean, Random& r) { return mean + 0.05 * r.normal(); }, false};
  FitOptions options = fast_options();
  options.ignore = {"subject"};
  const Model model = fit(specimens.table(1), options);
  const TargetMetrics three = metrics_on(model, specimens.strangers());
  specimens.days = 1;
  EXPECT_LT(three.rmse, 1.02 * metrics_on(fit(specimens.table(1), options), specimens.strangers()).rmse);
  EXPECT_NEAR(estimate(model, "rmse"), 0.3, 0.1);
  EXPECT_NEAR(three.coverage, 0.95, 0.05);
}

TEST(Copies, OfClassesGiveTheFitOfTheOriginals) {
  const Table table =
      sample(80, 2, 1, [](const Inputs& x, Random& r) { return r.chance(logistic(4 * x[0] - 2)) ? 1 : 0; });
  std::vector<int> rows(320);
  for (int row = 0; row < 320; ++row) rows[row] = row % 80;
  const auto once = fit(table, fast_options()).predict(table).classes->probabilities[1];
  const auto copied = fit(table.select_rows(rows), fast_options()).predict(table).classes->probabilities[1];
  for (int row = 0; row < 80; ++row) EXPECT_NEAR(copied[row], once[row], 0.05);
}

TEST(Copies, AreNotWhatRepeatedTrialsOfARareEventAre) {
  std::vector<double> dose;
  std::vector<double> event;
  for (int row = 0; row < 300; ++row) {
    dose.push_back(row % 15);
    event.push_back(row == 2 || row == 7 || row == 12 ? 1 : 0);
  }
  const Table table({{"dose", dose}, {"y", event}});
  const std::vector<double> chances = fit(table, fast_options()).predict(table).classes->probabilities[1];
  EXPECT_NEAR(median(chances), 0.01, 0.005);
  EXPECT_LT(chances[7], 1.0 / 20) << "one of its 20 trials had the event";
}

TEST(Weights, ThatLeaveTooFewRowsDrawAWarning) {
  std::vector<NamedColumn> columns = sample_columns(50, 2, 1, plane);
  columns.push_back({"w", std::vector(50, 1.0)});
  numbers(columns.back())[3] = 1e4;
  FitOptions options = fast_options();
  options.weight = "w";
  EXPECT_TRUE(mentions(fit(Table(columns), options).summary().warnings, "uneven"));
}

TEST(Weights, AreRelativeAndZeroLeavesARowOut) {
  for (const bool classes : {false, true}) {
    // Two kinds of row, which the inputs do not tell apart, and a third that is not to count.
    std::vector<NamedColumn> columns = sample_columns(300, 1, 1, [](const Inputs&, Random& r) { return r.normal(); });
    std::vector<double> weights;
    for (int row = 0; row < 300; ++row) {
      double& y = numbers(columns[1])[row];
      y = classes ? std::min(row % 3, 1) : std::array{0.0, 1.0, 500.0}.at(row % 3) + y / 2;
      weights.push_back(std::array{1.0, 3.0, 0.0}.at(row % 3));
    }
    columns.push_back({"w", weights});
    FitOptions options = fast_options();
    options.weight = "w";
    const auto mean_of = [&] {
      const Prediction prediction = fit(Table(columns), options).predict(parse_table("x0\n0.5\n"));
      return classes ? prediction.classes->probabilities[1][0] : prediction.targets[0].mean[0];
    };
    const double mean = mean_of();
    EXPECT_NEAR(mean, 0.75, 0.1) << classes;
    for (double& weight : numbers(columns[2])) weight *= 1024;
    EXPECT_EQ(mean_of(), mean) << classes;
  }
}

}  // namespace
}  // namespace evinet::testing
