#include "run/group_fit.hpp"

#include <Eigen/Cholesky>
#include <Eigen/QR>
#include <boost/math/tools/minima.hpp>

#include "family/leverage.hpp"
#include "run/fitted.hpp"

namespace evinet {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

// Tuned on hard inputs.
/// As kLargestLeverage, for the directions that one group alone decides.
constexpr double kGroupDamping = 0.98;
constexpr int kEffectIterations = 6;
constexpr std::array kLogitVariances = {0.0, 0.05, 0.1, 0.2, 0.4, 0.7, 1.2, 2.0, 3.5, 6.0, 10.0, 16.0};

std::vector<std::vector<int>> rows_by_group(const DataView& data) {
  std::vector<std::vector<int>> rows(group_count(data));
  for (int row = 0; row < data.rows; ++row) rows[(*data.groups)[row]].push_back(row);
  return rows;
}

/// With `own` a group's rows of the Jacobian and `pulls` its residuals, both whitened, the weights without it move by
/// -own^T (I - own own^T)^-1 pulls in the posterior's metric. Returns the rows' moves, and their gains in variance.
std::pair<VectorXd, VectorXd> without_group(const MatrixXd& tangents, MatrixXd own, VectorXd pulls) {
  if (own.rows() > own.cols()) {
    const Eigen::HouseholderQR<MatrixXd> qr(own);
    pulls = VectorXd(qr.householderQ().transpose() * pulls).head(own.cols());
    own = qr.matrixQR().topRows(own.cols()).triangularView<Eigen::Upper>();
  }
  const Eigen::LLT<MatrixXd> kept(MatrixXd::Identity(own.rows(), own.rows()) - kGroupDamping * own * own.transpose());
  const MatrixXd reach = kept.matrixL().solve(own * tangents.transpose());
  return {-reach.transpose() * kept.matrixL().solve(pulls), reach.colwise().squaredNorm()};
}

/// The variance between groups that best explains their mean residuals, each with its own group left out.
double variance_between(const GroupEffects& groups, const Matrix& residual_sums, const VectorXd& doubts, double beta,
                        double ratio) {
  std::vector<std::pair<double, double>>
      misses;  // Each squared, with what it would be expected to be if none differed.
  double largest = 0;
  for (int group = 0; group < doubts.size(); ++group) {
    const double weight = groups.weight[group];
    if (weight == 0) continue;
    const double kept = 1 - std::min(beta * doubts[group] / (ratio + 1 / weight), kLargestLeverage);
    misses.emplace_back(square(residual_sums(group, 0) / weight / kept), 1 / (beta * weight) + doubts[group] / kept);
    largest = std::max(largest, misses.back().first);
  }
  if (!(largest > 0)) return 0;
  const auto loss = [&](double log_variance) {
    double sum = 0;
    for (const auto& [miss, expected] : misses) {
      sum += std::log(std::exp(log_variance) + expected) + miss / (std::exp(log_variance) + expected);
    }
    return sum;
  };
  return std::exp(boost::math::tools::brent_find_minima(loss, std::log(largest) - 16, std::log(largest), 12).first);
}

/// The groups' effects on the logits at their most probable, and Laplace's approximation of the evidence.
double fit_logits(const TrainingSet& set, const Matrix& logits, double variance, std::vector<GroupLogits>& result) {
  DataView data = set.data;
  data.noise_weights = nullptr;
  const auto moderation = [&](double doubt) { return moderated_logit(data.likelihood, logits.cols, 1, doubt); };
  const double gain = 1 / moderation(variance);
  result.assign(logits.cols, {});
  double evidence = 0;
  std::vector<double> own(logits.cols);
  for (const std::vector<int>& rows : rows_by_group(data)) {
    std::vector<double> effects(logits.cols);
    std::vector<double> slopes;
    std::vector<double> curvatures;
    double error = 0;
    for (int iteration = 0; iteration <= (variance > 0 ? 2 * kEffectIterations : 0); ++iteration) {
      // All classes move at once, each as if the others stood still, so each goes only part of the way.
      for (int k = 0; iteration > 0 && k < logits.cols; ++k) {
        const double step = (variance * slopes[k] + effects[k]) / (variance * curvatures[k] + 1);
        effects[k] -= clamped(step, -1.0, 1.0) * (logits.cols == 1 ? 1 : 0.6);
      }
      slopes.assign(logits.cols, 0);
      curvatures.assign(logits.cols, 0);
      error = 0;
      for (const int row : rows) {
        for (int k = 0; k < logits.cols; ++k) own[k] = gain * logits(row, k) + effects[k];
        const HostRowLikelihood likelihood = likelihood_of_row(data, row, {own.data()});
        error += set.count(row) * likelihood.error();
        for (int k = 0; k < logits.cols; ++k) {
          slopes[k] += set.count(row) * likelihood.slope(k);
          curvatures[k] += set.count(row) * likelihood.curvature(k, k);
        }
      }
    }
    evidence -= error;
    for (int k = 0; k < logits.cols; ++k) {
      if (variance > 0) evidence -= (square(effects[k]) / variance + std::log1p(variance * curvatures[k])) / 2;
      const double kept = moderation(variance / (1 + variance * curvatures[k]));
      result[k].gains.push_back(kept * gain);
      result[k].effects.push_back(kept * effects[k]);
    }
  }
  return evidence;
}

}  // namespace

MemberRows leave_groups_out(const DataView& data, double beta, const Evaluation& seen, int rows) {
  MemberRows left_out{first_rows(seen.outputs, rows), first_rows(seen.variance, rows)};
  for (const std::vector<int>& group : rows_by_group(data)) {
    if (group.front() >= rows) break;
    for (int k = 0; k < seen.outputs.cols; ++k) {
      const Matrix& all = seen.tangents[k];
      const MatrixXd tangents = MatrixXd::Map(all.values.data(), all.rows, all.cols)(group, Eigen::all);
      VectorXd roots(group.size());
      VectorXd pulls(group.size());
      for (int place = 0; place < group.size(); ++place) {
        const HostRowLikelihood likelihood =
            likelihood_of_row(data, group[place], row_values(seen.outputs, group[place]));
        roots[place] = std::sqrt(beta * std::max(likelihood.curvature(k, k), 1e-30));
        pulls[place] = -beta * likelihood.slope(k) / roots[place];
      }
      MatrixXd own = roots.asDiagonal() * tangents;
      if (data.shares_errors()) {
        // The shared error takes away most of what the rows say in common.
        const double common = 1 - 1 / std::sqrt(1 + data.group_ratios[k] * roots.squaredNorm() / beta);
        const VectorXd direction = roots.normalized();
        own -= common * direction * Eigen::RowVectorXd(direction.transpose() * own);
        pulls -= common * direction.dot(pulls) * direction;
      }
      const auto [moves, gains] = without_group(tangents, std::move(own), std::move(pulls));
      for (int place = 0; place < group.size() && group[place] < rows; ++place) {
        left_out.outputs(group[place], k) += moves[place];
        left_out.variance(group[place], k) += gains[place];
      }
    }
  }
  return left_out;
}

std::vector<GroupTerms> take_in_groups(const DataView& data, double beta, Evaluation& seen) {
  std::vector<GroupTerms> all;
  for (int k = 0; k < seen.outputs.cols; ++k) {
    const GroupEffects groups = group_effects(data, seen.outputs, k);
    const Matrix& tangents = seen.tangents[k];
    const Matrix sums = group_sums(data, k, tangents);
    Matrix residuals(data.rows, 1);
    for (int row = 0; row < data.rows; ++row) residuals(row, 0) = (*data.targets)(row, k) - seen.outputs(row, k);
    // The posterior variance of the network's mean over each group.
    VectorXd doubts = MatrixXd::Map(sums.values.data(), sums.rows, sums.cols).rowwise().squaredNorm();
    GroupTerms& terms = all.emplace_back(GroupTerms{.effects = groups.effect});
    for (int group = 0; group < sums.rows; ++group) {
      const double weight = groups.weight[group];
      if (weight > 0) doubts[group] /= square(weight);
      terms.overlaps.push_back((1 - square(1 - groups.shrink[group] * weight)) * doubts[group]);
      terms.doubts.push_back(groups.shrink[group] / beta);
    }
    terms.variance = variance_between(groups, group_sums(data, k, residuals), doubts, beta, data.group_ratios[k]);

    for (int row = 0; row < data.rows; ++row) {
      seen.outputs(row, k) += groups.effect[(*data.groups)[row]];
      seen.variance(row, k) = terms.doubts[(*data.groups)[row]];
    }
    for (int col = 0; col < tangents.cols; ++col) {
      for (int row = 0; row < data.rows; ++row) {
        const int group = (*data.groups)[row];
        seen.variance(row, k) += square(tangents(row, col) - groups.shrink[group] * sums(group, col));
      }
    }
  }
  return all;
}

void extend_groups(const TrainingSet& set, Member& member, MemberRows& at) {
  const NumericTargets& numbers = *set.numbers;
  const std::vector<int>& groups = *set.data.groups;
  for (int k = 0; k < set.outputs(); ++k) {
    const Law law = numbers.laws[k];
    const OutputScale& scale = member.scales[k];
    GroupTerms& terms = member.groups[k];
    for (auto* list : {&terms.effects, &terms.overlaps, &terms.doubts}) list->resize(group_count(set.data));
    for (int iteration = 0; iteration < (numbers.exact(k) ? 1 : kEffectIterations); ++iteration) {
      std::vector<double> precisions(terms.effects.size());
      std::vector<double> pulls(terms.effects.size());
      for (int row = 0; row < set.rows(); ++row) {
        const Observation observed = numbers.observed.at(row, k);
        const double eta = scale.offset + scale.scale * at.outputs(row, k);
        const Site site =
            site_at(law, eta + scale.scale * terms.effects[groups[row]],
                    member_component({}, member, law, at, row, k, observed), observed, numbers.observed.censors(k));
        precisions[groups[row]] += set.count(row) * site.precision * square(scale.scale);
        pulls[groups[row]] += set.count(row) * site.precision * scale.scale * (site.value - eta);
      }
      for (int group = 0; group < pulls.size(); ++group) {
        terms.doubts[group] = terms.variance / (1 + terms.variance * precisions[group]);
        terms.effects[group] =
            moved_guide(law, scale.scale * terms.effects[group], scale.scale * terms.doubts[group] * pulls[group]) /
            scale.scale;
      }
    }
    for (int row = 0; row < set.rows(); ++row) at.outputs(row, k) += terms.effects[groups[row]];
  }
}

std::vector<double> by_level(const TrainingSet& set, const std::vector<double>& list, double otherwise) {
  std::vector<double> levels;
  for (const int group : *set.group_of_level) levels.push_back(group == kNewGroup ? otherwise : list[group]);
  return levels;
}

ClassGroups fit_class_groups(Run& run, const TrainingSet& set, std::span<const Member> members) {
  Matrix probabilities(std::max(set.outputs(), 2), set.rows());
  std::vector<double> chances(probabilities.rows);
  double shares = 0;
  for (const Member& member : members) shares += member.share;
  for (const Member& member : members) {
    const Matrix outputs = member_rows(run, set, member).outputs;
    for (int row = 0; row < set.rows(); ++row) {
      class_probabilities(set.data.likelihood, outputs, {}, row, 0, chances);
      for (int label = 0; label < chances.size(); ++label)
        probabilities(label, row) += member.share / shares * chances[label];
    }
  }
  const Matrix logits = logits_of(set.data.likelihood, probabilities);
  double information = 0;
  for (int row = 0; row < set.rows(); ++row) {
    for (int k = 0; k < logits.cols; ++k)
      information += probabilities(k, row) * (1 - probabilities(k, row)) / set.rows() / logits.cols;
  }
  ClassGroups best;
  double top = std::numeric_limits<double>::lowest();
  for (const double variance : kLogitVariances) {
    ClassGroups own{.ratio = variance * information};
    const double evidence = fit_logits(set, logits, variance, own.logits);
    if (evidence <= top) break;
    top = evidence;
    best = std::move(own);
  }
  return best;
}

}  // namespace evinet
