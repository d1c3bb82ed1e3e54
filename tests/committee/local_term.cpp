#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "committee/local_fit.hpp"
#include "support/problems.hpp"

namespace evinet::testing {
namespace {

/// The formulas of local_term.hpp over all rows, with no search and no order among ties.
LocalEffect effect_by_brute_force(const LocalTerm& term, const Matrix& inputs, int row) {
  std::vector<double> q(term.rows.rows);
  for (int j = 0; j < term.rows.rows; ++j) {
    for (int c = 0; c < inputs.cols; ++c) q[j] += square((inputs(row, c) - term.rows(j, c)) / term.lengths[c]);
  }
  std::vector<double> sorted = q;
  std::ranges::sort(sorted);
  const double edge = sorted[16];

  LocalEffect effect;
  for (const bool same : {false, true}) {
    const LocalTrust trust = same ? term.same : term.near;
    const auto kernel = [&](double x) { return same ? std::max(0.0, 1 - x / 1e-8) : std::pow(1 + x, -2); };
    double total = 1;
    for (int j = 0; j < term.rows.rows; ++j) {
      const double weight = trust.strength * (same ? term.counts[j] : 1) * std::max(0.0, kernel(q[j]) - kernel(edge));
      total += weight;
      effect.shift += weight * term.residuals[j];
      effect.variance_factor += weight * trust.nugget;
    }
    effect = {effect.shift / total, effect.variance_factor / total};
  }
  return effect;
}

std::vector<LocalEffect> effects_of(const LocalTerm& term, const Matrix& inputs, int threads = 1) {
  return local_effects(term, NeighbourTree(term.rows, term.lengths), inputs, threads);
}

TEST(LocalTerm, MatchesBruteForceWithAndWithoutTies) {
  for (const bool on_grid : {false, true}) {
    Random random(1);
    LocalTerm term{random_matrix(597, 3, random), {}, {}, {0.3, 1, 2.5}, {4, 0.4}, {30, 0.05}};
    Matrix inputs = random_matrix(300, 3, random);
    for (Matrix* matrix : {&term.rows, &inputs}) {
      for (double& value : matrix->values) value = on_grid ? std::round(value) : value;
    }
    for (int row = 0; row < term.rows.rows; ++row) {
      term.residuals.push_back(random.normal());
      term.counts.push_back(random.between(1, 3));
    }

    const std::vector<LocalEffect> found = effects_of(term, inputs);
    double least_factor = 1;
    for (int row = 0; row < inputs.rows; ++row) {
      const LocalEffect expected = effect_by_brute_force(term, inputs, row);
      EXPECT_NEAR(found[row].shift, expected.shift, 1e-12);
      EXPECT_NEAR(found[row].variance_factor, expected.variance_factor, 1e-12);
      least_factor = std::min(least_factor, expected.variance_factor);
    }
    // Only rows with the same inputs take the factor below the near rows' nugget.
    EXPECT_LT(least_factor, on_grid ? 0.1 : 0.5);
  }
}

class LocalFitting : public ::testing::Test {
 protected:
  struct Rows {
    Matrix inputs;
    std::vector<double> residuals;
    std::vector<int> counts;
    std::vector<int> groups;
  };
  struct Score {
    double squared_error = 0;
    double coverage = 0;
  };

  Rows noise(int count, int features) {
    Rows rows{random_matrix(count, features, random)};
    for (int row = 0; row < count; ++row) rows.residuals.push_back(random.normal());
    return rows;
  }

  /// Residuals of variance 1, of which 0.75 is a fast wave in the first of three features.
  Rows rough(int count) {
    Rows rows = noise(count, 3);
    for (int row = 0; row < count; ++row) {
      rows.residuals[row] = rows.residuals[row] / 2 + std::sqrt(1.5) * std::sin(12 * rows.inputs(row, 0));
    }
    return rows;
  }

  static std::optional<LocalFit> fit(const Rows& rows, int threads = 1, const std::function<bool()>& stopped = {}) {
    std::vector<int> columns(rows.inputs.cols);
    std::iota(columns.begin(), columns.end(), 0);
    return fit_local_term({rows.inputs, columns, rows.residuals, rows.counts, rows.groups, stopped, threads});
  }

  static Score score(const std::vector<LocalEffect>& effects, const std::vector<double>& residuals) {
    Score result;
    for (int row = 0; row < std::ssize(effects); ++row) {
      const double error = square(residuals[row] - effects[row].shift);
      result.squared_error += error / effects.size();
      result.coverage += error < square(1.96) * effects[row].variance_factor ? 1.0 / effects.size() : 0;
    }
    return result;
  }

  Random random{1};
};

TEST_F(LocalFitting, IsOffOnPureNoise) {
  for (const auto& [count, features] : {std::pair(10, 1), {18, 2}, {60, 1}, {200, 3}, {200, 20}, {600, 5}}) {
    Rows rows = noise(count, features);
    EXPECT_FALSE(fit(rows)) << count << " x " << features;
    for (double& residual : rows.residuals) residual = std::exp(residual);
    EXPECT_FALSE(fit(rows)) << "skewed, with a mean, " << count << " x " << features;
  }
}

TEST_F(LocalFitting, FindsARoughTermAndItsFeature) {
  const Rows rows = rough(800);
  const std::optional<LocalFit> found = fit(rows);
  ASSERT_TRUE(found);
  EXPECT_LT(10 * found->term.lengths[0], std::min(found->term.lengths[1], found->term.lengths[2]));

  const Rows fresh = rough(2000);
  const Score measured = score(effects_of(found->term, fresh.inputs), fresh.residuals);
  EXPECT_LT(measured.squared_error, 0.36);  // The noise alone is 0.25.
  EXPECT_NEAR(measured.coverage, 0.955, 0.025);
  EXPECT_NEAR(score(found->left_out, rows.residuals).squared_error, measured.squared_error, 0.05);
}

TEST_F(LocalFitting, NarrowsTheVarianceOnlyByWhatItExplains) {
  Rows rows = rough(800);
  for (double& residual : rows.residuals) residual /= 2;
  const std::optional<LocalFit> found = fit(rows);
  ASSERT_TRUE(found);
  EXPECT_NEAR(found->term.near.nugget, 1 - 0.75 / 4, 0.1);
  for (double& residual : rows.residuals) residual /= 10;
  EXPECT_FALSE(fit(rows));
}

TEST_F(LocalFitting, FeaturesOfOneColumnShareALength) {
  const Rows rows = rough(400);
  const std::vector<int> columns{7, 2, 7};
  const std::optional<LocalFit> found = fit_local_term({rows.inputs, columns, rows.residuals});
  ASSERT_TRUE(found);
  EXPECT_EQ(found->term.lengths[0], found->term.lengths[2]);
  EXPECT_LT(found->term.lengths[0], found->term.lengths[1]);
}

TEST_F(LocalFitting, ARowNeverSeesItsOwnGroup) {
  Rows rows = noise(400, 3);
  for (int row = 0; row < 400; ++row) {
    if (row % 4 == 0) continue;
    for (int feature = 0; feature < 3; ++feature) {
      rows.inputs(row, feature) = rows.inputs(row - 1, feature) + 0.01 * random.normal();
    }
    rows.residuals[row] = rows.residuals[row - 1] + 0.2 * random.normal();
  }
  EXPECT_TRUE(fit(rows));
  for (int row = 0; row < 400; ++row) rows.groups.push_back(row / 4);
  EXPECT_FALSE(fit(rows));
  std::ranges::fill(rows.groups, 3);
  EXPECT_FALSE(fit(rows));

  Rows across = rough(400);
  for (int row = 0; row < 400; ++row) across.groups.push_back(row % 5);
  EXPECT_TRUE(fit(across));
}

TEST_F(LocalFitting, RowsThatRecurAreRecalledUnlessThereAreGroups) {
  Rows rows = noise(500, 4);
  for (int row = 0; row < 500; ++row) rows.counts.push_back(row % 4 == 0 ? 2 : 1);
  const std::optional<LocalFit> found = fit(rows);
  ASSERT_TRUE(found);
  EXPECT_LT(score(effects_of(found->term, rows.inputs), rows.residuals).squared_error, 1e-3);
  for (const auto& effects : {effects_of(found->term, noise(50, 4).inputs), found->left_out}) {
    for (const LocalEffect& effect : effects) EXPECT_TRUE(effect.shift == 0 && effect.variance_factor == 1);
  }

  rows.groups.resize(500);
  std::iota(rows.groups.begin(), rows.groups.end(), 0);
  EXPECT_FALSE(fit(rows));
}

TEST_F(LocalFitting, RowsThatRecurAreRecalledBesideARoughTerm) {
  Rows rows = rough(500);
  for (int row = 0; row < 500; ++row) rows.counts.push_back(row % 4 == 0 ? 2 : 1);
  const std::optional<LocalFit> found = fit(rows);
  ASSERT_TRUE(found);
  EXPECT_GT(found->term.near.strength, 0);
  EXPECT_LT(score(effects_of(found->term, rows.inputs), rows.residuals).squared_error, 1e-3);
}

// Rounded noise at repeated settings makes copies too. The finer rounding leaves more distinct rows at a setting than
// a search finds.
TEST_F(LocalFitting, CopiesByChanceAreNotBelieved) {
  for (const auto& [settings, steps] : {std::pair(300, 1), {20, 10}}) {
    std::map<std::pair<int, double>, int> drawn;
    for (int draw = 0; draw < 1500; ++draw)
      ++drawn[{random.below(settings), std::round(steps * random.normal()) / steps}];
    Rows rows{Matrix(std::ssize(drawn), 1)};
    for (const auto& [row, count] : drawn) {
      rows.inputs(std::ssize(rows.counts), 0) = row.first;
      rows.residuals.push_back(row.second);
      rows.counts.push_back(count);
    }
    EXPECT_FALSE(fit(rows)) << settings << " settings";
  }
}

TEST_F(LocalFitting, StoresASampleOfALongTable) {
  Rows rows = noise(7000, 100);
  std::ranges::fill(rows.inputs.values.begin() + 7000, rows.inputs.values.end(), 0.0);
  for (int row = 0; row < 7000; ++row) rows.residuals[row] = std::sin(12 * rows.inputs(row, 0));
  const std::vector<int> columns(100);
  const std::optional<LocalFit> found =
      fit_local_term({.inputs = rows.inputs, .columns = columns, .residuals = rows.residuals, .effort = 0.1});
  ASSERT_TRUE(found);
  EXPECT_LE(found->term.rows.values.size(), 600'000);
  ASSERT_EQ(found->left_out.size(), 7000);
  EXPECT_LT(score(found->left_out, rows.residuals).squared_error, 0.01);
}

TEST_F(LocalFitting, GivesTheSameNumbersOnAnyThreads) {
  const Rows rows = rough(800);
  const std::optional<LocalFit> one = fit(rows, 1);
  const std::optional<LocalFit> three = fit(rows, 3);
  ASSERT_TRUE(one && three);
  EXPECT_EQ(one->term.lengths, three->term.lengths);
  const std::vector<LocalEffect> on_one = effects_of(one->term, rows.inputs, 1);
  const std::vector<LocalEffect> on_three = effects_of(three->term, rows.inputs, 3);
  for (int row = 0; row < rows.inputs.rows; ++row) {
    EXPECT_EQ(one->left_out[row].shift, three->left_out[row].shift);
    EXPECT_EQ(on_one[row].shift, on_three[row].shift);
    EXPECT_EQ(on_one[row].variance_factor, on_three[row].variance_factor);
  }
}

TEST_F(LocalFitting, ReturnsNothingOnceStopped) {
  int asked = 0;
  EXPECT_FALSE(fit(rough(400), 1, [&] { return ++asked > 5; }));
  EXPECT_EQ(asked, 6);
}

}  // namespace
}  // namespace evinet::testing
