#include "committee/sources/kernel_members.hpp"

#include <algorithm>
#include <numeric>

#include "rules/random.hpp"
#include "run/group_fit.hpp"
#include "run/starts.hpp"

namespace evinet {
namespace {

// Tuned on surrogates.
/// The form of a kernel is itself in doubt, so the members' variances are multiplied by a spread of factors, whose
/// logarithm is normal.
constexpr double kMeanLogDoubt = 0.1;
constexpr double kSdLogDoubt = 0.8;

/// The factor of one member of `count`. They are shuffled, since the first members come from the weightiest modes.
double doubt_of(int index, int count) {
  int stride = (3 * count + 2) / 5;
  while (std::gcd(stride, count) != 1) ++stride;
  const int rank = (index * stride + count / 2) % count;
  return std::exp(kMeanLogDoubt + kSdLogDoubt * Student(0).quantile((rank + 0.5) / count));
}

/// One output of one member.
struct Draw {
  const KernelMode* mode = nullptr;
  std::vector<double> step;  ///< From the mode's parameters.
  KernelJob job;
  KernelResult result;

  [[nodiscard]] std::vector<double> parameters() const {
    std::vector<double> at = mode->climb.parameters;
    for (int i = 0; i < at.size(); ++i) at[i] += step[i];
    return at;
  }
};

/// The modes get their numbers of draws systematically, and each takes its own in opposite pairs from its Laplace
/// posterior. An odd one is the mode itself.
std::vector<Draw> draws_of(const OutputModes& output, int count, Random random) {
  std::vector<Draw> draws;
  double reached = 0.5;
  for (const KernelMode& mode : output.modes) {
    reached += mode.weight * count;
    const Matrix& root = mode.climb.root;
    for (int left = std::min<int>(reached, count) - std::ssize(draws); left > 0; left -= 2) {
      std::vector<double> step(root.rows);
      for (int j = 0; left > 1 && j < root.cols; ++j) {
        const double normal = random.normal();
        for (int i = 0; i <= j; ++i) step[i] += root(i, j) * normal;
      }
      draws.push_back({&mode, step});
      for (double& value : step) value = -value;
      if (left > 1) draws.push_back({&mode, step});
    }
  }
  return draws;
}

/// Where the posterior falls far more steeply than Laplace's, a draw is brought nearer to its mode.
bool factorise_draws(Run& run, std::vector<Draw*> draws) {
  for (int round = 0; round < 4 && !draws.empty(); ++round) {
    std::vector<KernelJob> jobs;
    for (Draw* draw : draws) {
      const KernelClimb& climb = draw->mode->climb;
      draw->job = climb.space.place(climb.job, draw->parameters());
      draw->job.with_factor = true;
      jobs.push_back(draw->job);
    }
    std::vector<KernelResult> results = run.factorise(jobs, false);
    std::vector<Draw*> again;
    for (int index = 0; Draw * draw : draws) {
      const KernelClimb& climb = draw->mode->climb;
      draw->result = std::move(results[index++]);
      const double allowed = draw->step.size() / 2.0 + 1;
      const double fall = std::min(100 * allowed, climb.log_posterior(climb.parameters, climb.result) -
                                                      climb.log_posterior(draw->parameters(), draw->result));
      if (fall <= 1.5 * allowed) continue;
      for (double& value : draw->step) value *= round < 2 ? std::sqrt(allowed / fall) : 0;
      again.push_back(draw);
    }
    draws = std::move(again);
  }
  return draws.empty();
}

/// With an entry for each of the set's `stored` rows.
KernelOutput output_of(const Draw& draw, const KernelRows& rows, int stored, double scale) {
  const KernelMode& mode = *draw.mode;
  KernelOutput output{draw.job.kernel,
                      mode.input_bends,
                      mode.bend,
                      mode.centre,
                      scale,
                      std::vector<double>(stored),
                      std::vector<double>(packed_index(stored, 0))};
  for (int i = 0; i < rows.size(); ++i) {
    output.weights[rows.places[i]] = draw.result.weights[i];
    for (int j = 0; j <= i; ++j)
      output.factor[packed_index(rows.places[i], rows.places[j])] = draw.result.factor[packed_index(i, j)];
  }
  return output;
}

/// A group's doubt is the mean variance of its rows with their effect, and its overlap that of the kernel alone.
GroupTerms group_terms_of(const Draw& draw, const KernelRows& rows, const KernelOutput& output,
                          const TrainingSet& set) {
  const std::vector<double> zeros(group_count(set.data));
  GroupTerms terms{output.scale * draw.job.group_variance, zeros, zeros, zeros};
  std::vector<double> sizes = zeros;
  for (const int group : *rows.groups) ++sizes[group];
  const std::vector<double> variance =
      predict_kernel(output, first_rows(*set.data.inputs, set.rows()), *rows.inputs, true).variance;
  for (int row = 0; const int group : *rows.groups) {
    const double noise = draw.job.system().noise_at(row);
    terms.effects[group] += draw.job.group_variance * draw.result.weights[row];
    terms.doubts[group] +=
        output.scale * std::max(noise - square(noise) * draw.result.diagonal[row], 0.0) / sizes[group];
    terms.overlaps[group] += variance[row++] / sizes[group];
  }
  for (int group = 0; group < sizes.size(); ++group)
    terms.doubts[group] = sizes[group] > 0 ? terms.doubts[group] : terms.variance;
  return terms;
}

MemberCandidate with_unit_noise(const Search& search) {
  const TrainingSet& set = search.set;
  MemberCandidate plain{{.network = constant_job(search).network, .scales = set.numbers->scales}};
  plain.member.noise.assign(set.outputs(), {0, {}, 0, 0});
  plain.member.noise_sd.resize(set.outputs());
  plain.left_out = {Matrix(set.rows(), set.outputs()), Matrix(set.rows(), set.outputs())};
  add_noise(plain.member, {}, plain.left_out);
  return plain;
}

}  // namespace

std::vector<MemberCandidate> kernel_members(const Search& search, const KernelModes& modes, int count,
                                            const MemberCandidate* guide) {
  const TrainingSet& set = search.set;
  std::vector<std::vector<Draw>> draws;
  std::vector<Draw*> all;
  for (const OutputModes& output : modes) {
    draws.push_back(draws_of(output, count, Random(derive_key(search.seed, Stream::lengths, draws.size()))));
    for (Draw& draw : draws.back()) all.push_back(&draw);
  }
  if (!factorise_draws(search.run, all)) return {};

  MemberCandidate blank = guide != nullptr ? *guide : with_unit_noise(search);
  blank.member.share = 1.0 / count;
  blank.member.posterior = {};
  blank.member.groups = {};
  blank.member.effective_weights = 0;
  blank.member.log_evidence = log_evidence(modes, set);
  std::vector<MemberCandidate> candidates(count, blank);
  for (int index = 0; auto& [member, fitness, left_out, data] : candidates) {
    // Unequal weights are no precisions: they leave the rows worth less, and each with the same noise.
    const double doubt = doubt_of(index, count) / set.data.counted;
    for (int k = 0; k < set.outputs(); ++k) {
      const Draw& draw = draws[k][index];
      const KernelRows& rows = modes[k].rows;
      const KernelLeftOut left = leave_out(*draw.mode, draw.job, draw.result);
      member.kernels.push_back(output_of(draw, rows, set.rows(), left.scale));
      if (set.data.groups) {
        member.groups.push_back(group_terms_of(draw, rows, member.kernels.back(), set));
        for (double& overlap : member.groups.back().overlaps) overlap *= doubt;
      }
      double mean_count = 0;
      for (int row = 0; row < rows.size(); ++row) {
        mean_count += set.count(rows.places[row]) / rows.size();
        left_out.outputs(rows.places[row], k) = left.outputs[row];
        left_out.variance(rows.places[row], k) = left.variance[row] * doubt;
        member.effective_weights += 1 - draw.job.system().noise_at(row) * draw.result.diagonal[row];
      }
      member.kernels.back().scale *= doubt;
      // A law's own noise does not follow from the scatter of its sites.
      if (!set.numbers->exact(k)) continue;
      widen(member.noise[k], left.noise / mean_count);
      for (double& noise : left_out.noise.column(k)) noise *= left.noise / mean_count;
    }
    ++index;
  }
  return candidates;
}

}  // namespace evinet
