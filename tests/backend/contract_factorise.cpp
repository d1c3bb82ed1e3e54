#include <array>

#include "backend/backends.hpp"
#include "base/dot.hpp"
#include "rules/random.hpp"

namespace evinet::testing {
namespace {

class Factorise : public BackendTest {
 protected:
  /// Five features in three inputs, rows beyond those that the job uses, uneven noise, and groups.
  KernelJob awkward_job(int rows, Profile profile, std::vector<double> shares) {
    Random random(rows);
    const auto matrix = [&](int cols, double mean, double sd) {
      auto made = std::make_shared<Matrix>(rows + 2, cols);
      for (double& value : made->values) value = mean + sd * random.normal();
      return made;
    };
    for (int& group : groups) group = random.below(7);
    return {.data = {matrix(5, 0, 1), matrix(1, 0, 1), matrix(1, 1, 0.2), rows},
            .kernel = {profile, {1, 4, 5}, {0.9, 0.1, 0.3, 0.2, 1.7}, std::move(shares)},
            .noise = 0.05,
            .groups = std::span(groups).first(rows),
            .group_variance = 0.2,
            .with_slopes = true,
            .with_factor = true};
  }

  KernelResult factorise(const KernelJob& job) { return backend->factorise({&job, 1}, {}).front(); }

  /// C, written out apart from rules/kernel.hpp.
  static Matrix covariance(const KernelJob& job) {
    const Matrix& x = *job.data.inputs;
    const std::vector<double>& shares = job.kernel.shares;
    Matrix c(job.data.rows, job.data.rows, 1);
    for (int i = 0; i < c.rows; ++i) {
      for (int j = 0; j < c.rows; ++j) {
        std::array<double, 3> squares{};
        for (int k = 0; k < 5; ++k)
          squares[shares.size() == 1 ? 0 : (k + 2) / 3] += job.kernel.rates[k] * square(x(i, k) - x(j, k));
        for (int f = 0; f < shares.size(); ++f) {
          const double r = std::sqrt(squares[f]);
          const double matern = (1 + std::sqrt(5) * r + 5 * r * r / 3) * std::exp(-std::sqrt(5) * r);
          c(i, j) *= 1 + shares[f] * ((job.kernel.profile == Profile::matern ? matern : std::exp(-r * r / 2)) - 1);
        }
        if (job.groups[i] == job.groups[j]) c(i, j) += job.group_variance;
      }
      c(i, i) += job.noise / (*job.data.noise_weights)(i, 0);
    }
    return c;
  }

  static KernelJob moved(KernelJob job, int parameter, double step) {
    const KernelView view = job.kernel.view();
    if (parameter < view.inputs) {
      for (int k = view.first_feature(parameter); k < view.ends[parameter]; ++k) job.kernel.rates[k] *= std::exp(step);
    } else if (parameter < view.noise_parameter()) {
      double& share = job.kernel.shares[parameter - view.inputs];
      share = 1 / (1 + (1 / share - 1) * std::exp(-step));
    } else {
      (parameter == view.noise_parameter() ? job.noise : job.group_variance) *= std::exp(step);
    }
    return job;
  }

  std::array<int, 300> groups{};
};

TEST_P(Factorise, InvertsTheCovariance) {
  for (const int rows : {1, 16, 53}) {
    for (const Profile profile : {Profile::gaussian, Profile::matern}) {
      for (const std::vector<double>& shares : {std::vector{0.8}, {0.3, 0.9, 0.6}}) {
        const KernelJob job = awkward_job(rows, profile, shares);
        const KernelResult result = factorise(job);
        ASSERT_TRUE(result.finite);
        const Matrix c = covariance(job);
        Matrix m(rows, rows);  // M^T
        double log_det = 0;
        for (int i = 0; i < rows; ++i) {
          std::copy_n(&result.factor[packed_index(i, 0)], i + 1, &m(0, i));
          log_det -= 2 * std::log(m(i, i));
          EXPECT_NEAR(dot(c.column(i), result.weights), (*job.data.targets)(i, 0), 1e-9);
        }
        EXPECT_NEAR(result.log_det, log_det, 1e-9);
        for (int i = 0; i < rows; ++i) {
          std::vector<double> through(rows);
          double squares = 0;
          for (int j = 0; j < rows; ++j) {
            through[j] = dot(c.column(j), m.column(i));
            squares += square(m(i, j));
          }
          for (int j = 0; j < rows; ++j) ASSERT_NEAR(dot(through, m.column(j)), i == j, 1e-9) << "M C M^T";
          EXPECT_NEAR(result.diagonal[i], squares, 1e-9);
        }
      }
    }
  }
}

TEST_P(Factorise, SlopesMatchFiniteDifferences) {
  constexpr double kStep = 1e-4;
  for (const KernelJob& job :
       {awkward_job(29, Profile::matern, {0.8}), awkward_job(29, Profile::gaussian, {0.3, 0.9, 0.6})}) {
    const KernelResult result = factorise(job);
    const int slopes = job.slopes();
    std::vector<std::vector<double>> weight_slopes;  // -C^-1 V
    for (int p = 0; p < slopes; ++p) {
      std::vector<KernelJob> pair{moved(job, p, kStep), moved(job, p, -kStep)};
      for (KernelJob& plain : pair) plain.with_slopes = false;
      const std::vector<KernelResult> ends = backend->factorise(pair, {});
      EXPECT_NEAR(result.traces[p], (ends[0].log_det - ends[1].log_det) / (2 * kStep), 1e-5) << p;
      EXPECT_NEAR(result.products(p, slopes), (ends[1].products(0, 0) - ends[0].products(0, 0)) / (2 * kStep), 1e-4)
          << p;
      std::vector<double>& slope = weight_slopes.emplace_back(ends[0].weights);
      for (int i = 0; i < slope.size(); ++i) slope[i] = (slope[i] - ends[1].weights[i]) / (2 * kStep);
    }
    const Matrix c = covariance(job);
    for (int p = 0; p < slopes; ++p) {
      for (int q = 0; q < slopes; ++q) {
        double expected = 0;
        for (int i = 0; i < c.rows; ++i) expected += weight_slopes[p][i] * dot(c.column(i), weight_slopes[q]);
        EXPECT_NEAR(result.products(p, q), expected, 1e-4) << p << ", " << q;
      }
    }
  }
}

TEST_P(Factorise, MatchesTheReferenceOnMoreRowsThanABlockHasThreads) {
  KernelJob job = awkward_job(261, Profile::gaussian, {0.7});
  job.kernel.ends = {5};
  job.groups = {};
  job.data.noise_weights = nullptr;
  const KernelResult expected = reference->factorise({&job, 1}, {}).front();
  const KernelResult actual = factorise(job);
  EXPECT_NEAR(actual.log_det, expected.log_det, 1e-8);
  for (int p = 0; p < job.slopes(); ++p) EXPECT_NEAR(actual.traces[p], expected.traces[p], 1e-8);
  for (int at = 0; at < expected.products.values.size(); ++at)
    EXPECT_NEAR(actual.products.values[at], expected.products.values[at], 1e-7);
}

TEST_P(Factorise, AFailureIsAStatusAndLeavesTheOtherJobsAsTheyAreAlone) {
  std::vector<KernelJob> jobs(4, awkward_job(21, Profile::matern, {0.3, 0.9, 0.6}));
  jobs[0].noise = -2;
  jobs[1].kernel = {};
  jobs[2].noise = std::nan("");
  const KernelResult alone = factorise(jobs[3]);
  const std::vector<KernelResult> results = backend->factorise(jobs, {});
  EXPECT_FALSE(results[0].finite);
  EXPECT_TRUE(results[1].finite);
  EXPECT_FALSE(results[2].finite);
  EXPECT_EQ(results[3].weights, alone.weights);
  EXPECT_EQ(results[3].products, alone.products);
  EXPECT_FALSE(backend->factorise(jobs, {.stop = [] { return true; }})[3].finite);
}

EVINET_FOR_EACH_BACKEND(Factorise);

}  // namespace
}  // namespace evinet::testing
