#include "ask/promise.hpp"

#include <algorithm>

#include "ask/normal_tails.hpp"
#include "ask/picks.hpp"
#include "model/model_data.hpp"
#include "model/predictive.hpp"

namespace evinet {
namespace {

using Eigen::ArrayXd;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Goal = Outcome::Goal;

// Tuned on campaigns.
constexpr int kScenarios = 48;
constexpr int kLeadersForAGoal = 16;
/// Of the members' doubt. Campaigns are short, and with all of it too many runs go to the corners.
constexpr double kHeededDoubt = 0.7;
/// The reference point lies beyond the worst of the trade-off by this part of a target's span.
constexpr double kReferenceMargin = 0.1;
/// A member keeps this part of its variance whatever the anchors settle, so that a search has a slope to follow.
constexpr double kLeastUnsettled = 1e-6;
constexpr double kLeastSpread = 1e-9;

std::vector<std::vector<Belief>> heeded(const Posterior& posterior, const QueryRows& query) {
  std::vector<std::vector<Belief>> beliefs = posterior.at(query);
  for (std::vector<Belief>& members : beliefs) {
    for (Belief& own : members) own.match(kHeededDoubt);
  }
  return beliefs;
}

double span_of(const Target& target) { return target.maximum > target.minimum ? target.maximum - target.minimum : 1; }

int goals_among(std::span<const Outcome> outcomes) {
  return static_cast<int>(std::ssize(outcomes) - std::ranges::count(outcomes, Goal::none, &Outcome::goal));
}

/// Goals by runs, for the runs whose `results` meet the bounds.
MatrixXd allowed_losses(const MatrixXd& results, std::span<const Outcome> outcomes) {
  MatrixXd losses(goals_among(outcomes), results.cols());
  int allowed = 0;
  for (const auto& run : results.colwise()) {
    bool meets = true;
    for (int k = 0; k < outcomes.size(); ++k) meets = meets && run[k] >= outcomes[k].low && run[k] <= outcomes[k].high;
    for (int k = 0; k < losses.rows(); ++k) losses(k, allowed) = outcomes[k].loss(run[k]);
    allowed += meets ? 1 : 0;
  }
  return losses.leftCols(allowed);
}

/// No loss beyond it counts. Until there is a trade-off, it is the worst result so far.
VectorXd reference_point(const MatrixXd& losses, std::span<const Target> targets, std::span<const Outcome> outcomes) {
  const MatrixXd front = losses(Eigen::all, undominated(losses));
  VectorXd reference(losses.rows());
  for (int k = 0; k < reference.size(); ++k) {
    const double worst = front.cols() > 1
                             ? front.row(k).maxCoeff()
                             : std::max(outcomes[k].loss(targets[k].minimum), outcomes[k].loss(targets[k].maximum));
    reference[k] = worst + kReferenceMargin * span_of(targets[k]);
  }
  return reference;
}

/// ln E max(edge - loss, 0). Under a warp the improvement is taken at its mean depth in the Gaussian.
double log_gain(const Outcome& outcome, const Warp& warp, Gaussian latent, double edge) {
  if (outcome.goal == Goal::value) {
    const double mean = warp.value(latent.mean);
    const double sd = latent.sd * warp.slope(mean);
    return std::log(sd) + normal_log_tent((outcome.value - mean) / sd, edge / sd);
  }
  const double sign = outcome.goal == Goal::most ? -1 : 1;
  const double z = sign * (warp.latent(sign * edge) - latent.mean) / latent.sd;
  const NormalTail tail = normal_tail(z);
  double gain = warp.slope(sign * edge) * latent.sd * tail.depth;
  if (warp.link != LinkKind::identity && latent.sd * tail.depth > 1e-3)
    gain = edge - sign * warp.value(latent.mean - sign * latent.sd * (z > 6 ? 0 : tail.depth - z));
  return tail.log_chance + std::log(std::fmax(gain, 1e-300));
}

}  // namespace

Promise::Promise(const Posterior& posterior, const ModelData& model, std::span<const Outcome> outcomes,
                 const QueryRows& anchors, std::uint64_t seed)
    : posterior_(posterior),
      targets_(model.encoding.targets),
      outcomes_(outcomes),
      goals_(goals_among(outcomes)),
      explores_(outcomes.front().goal == Goal::explore) {
  const int count = anchors.inputs.rows;
  const auto beliefs = heeded(posterior, anchors);
  std::vector<MatrixXd> results(kScenarios, MatrixXd(outcomes.size(), count));
  MatrixXd means(outcomes.size(), count);
  for (int k = 0; k < outcomes.size(); ++k) {
    Random random(derive_key(seed, k));
    std::vector<Conditioned>& own = conditioned_.emplace_back();
    means.row(k) = mean_of(beliefs[k]);
    for (int member = -1;
         std::vector<int> & scenarios : draws_by_member(choose_predictors(model, {}).members, kScenarios, random)) {
      const Belief& belief = beliefs[k][++member];
      if (scenarios.empty()) continue;
      DoubtRoot root(*belief.doubt, count);
      MatrixXd draws = normals(root.lower.cols(), std::ssize(scenarios), random);
      for (int draw = 1; draw < draws.cols(); draw += 2) draws.col(draw) = -draws.col(draw - 1);
      const MatrixXd errors = belief.doubt->gains(belief.spread).matrix().asDiagonal() * (root.lower * draws);
      for (int draw = 0; const int scenario : scenarios) {
        for (int run = 0; run < count; ++run)
          results[scenario](k, run) = belief.warp.value(belief.centre[run] + errors(run, draw));
        ++draw;
      }
      own.push_back({member, std::move(scenarios), std::move(root), std::move(draws)});
    }
  }
  if (explores_) return;
  const VectorXd reference = reference_point(allowed_losses(means, outcomes), targets_, outcomes);
  for (const MatrixXd& scenario : results) boxes_.emplace_back(allowed_losses(scenario, outcomes), reference);
}

Promise::Forecast Promise::forecast(int k, std::span<const Belief> members) const {
  const Eigen::ArrayXXd blank(members.front().mean.size(), kScenarios);
  Forecast all{blank, blank, blank, std::vector<Warp>(kScenarios)};
  const ArrayXd mean = mean_of(members);
  for (const auto& [member, scenarios, root, draws] : conditioned_[k]) {
    const Belief& belief = members[member];
    const Doubt& doubt = *belief.doubt;
    MatrixXd links = root.pivots.covariance(doubt);
    root.triangle.triangularView<Eigen::Lower>().solveInPlace(links);
    const ArrayXd linked = links.colwise().squaredNorm();
    const ArrayXd settled = linked / doubt.variance.max(linked).max(1e-300);
    const ArrayXd unsettled = (1 - settled).max(kLeastUnsettled);
    const ArrayXd gains = belief.spread * (settled / linked.max(1e-300)).sqrt();
    const double least = kLeastSpread * (belief.warp.link == LinkKind::identity ? span_of(targets_[k]) : 1);
    const MatrixXd moves = links.transpose() * draws;
    for (int draw = 0; const int scenario : scenarios) {
      all.centre.col(scenario) = belief.centre + gains * moves.col(draw++).array();
      all.spread.col(scenario) = (belief.spread * unsettled.sqrt()).max(least);
      all.variance.col(scenario) =
          unsettled * (belief.sd.square() + (belief.mean - mean).square()) / square(span_of(targets_[k]));
      all.warps[scenario] = belief.warp;
    }
  }
  return all;
}

double Promise::log_improvement(std::span<const Forecast> forecasts, int row, int scenario) const {
  const OpenBoxes& boxes = boxes_[scenario];
  const auto gain_at = [&](int k, double edge) {
    const Forecast& own = forecasts[k];
    return log_gain(outcomes_[k], own.warps[scenario], {own.centre(row, scenario), own.spread(row, scenario)}, edge);
  };
  if (goals_ == 1) return gain_at(0, boxes.edges[0][0]);
  // Given the scenario the goals are independent, so a box gives the product of its sides' gains.
  double scale = 0;
  std::vector<std::vector<double>> gains = boxes.edges;
  for (int k = 0; k < goals_; ++k) {
    for (double& gain : gains[k]) gain = gain_at(k, gain);
    const double top = std::ranges::max(gains[k]);
    for (double& gain : gains[k]) gain = std::exp(gain - top);
    scale += top;
  }
  double sum = 1e-300;
  for (auto side = boxes.sides.begin(); side != boxes.sides.end();) {
    double product = 1;
    for (int k = 0; k < goals_; ++k, ++side)
      product *= std::max(gains[k][side->high] - (side->low == OpenBoxes::kUnbounded ? 0 : gains[k][side->low]), 0.0);
    sum += product;
  }
  return scale + std::log(sum);
}

ArrayXd Promise::operator()(const QueryRows& query) const {
  std::vector<Forecast> forecasts;
  forecasts.reserve(outcomes_.size());
  for (int k = 0; const std::vector<Belief>& members : heeded(posterior_, query))
    forecasts.push_back(forecast(k++, members));
  ArrayXd promise(query.inputs.rows);
  ArrayXd terms(kScenarios);
  for (int row = 0; row < promise.size(); ++row) {
    for (int scenario = 0; scenario < kScenarios; ++scenario) {
      double variance = 1e-300;
      for (int k = 0; k < goals_; ++k) variance += forecasts[k].variance(row, scenario);
      terms[scenario] = explores_ ? std::log(variance) : log_improvement(forecasts, row, scenario);
      for (int k = 0; const Forecast& own : forecasts) {
        const auto standard = [&](double bound) {
          return std::isinf(bound)
                     ? bound
                     : (own.warps[scenario].latent(bound) - own.centre(row, scenario)) / own.spread(row, scenario);
        };
        terms[scenario] += normal_log_between(standard(outcomes_[k].low), standard(outcomes_[k].high));
        ++k;
      }
    }
    const double top = terms.maxCoeff();
    promise[row] = std::fmax(top + std::log((terms - top).exp().mean()), -1e300);
  }
  return promise;
}

std::vector<int> leading_runs(const MatrixXd& means, std::span<const Target> targets,
                              std::span<const Outcome> outcomes) {
  if (outcomes.front().goal == Goal::explore) return {};
  constexpr double kBoundsWeight = 10;
  const int goals = goals_among(outcomes);
  Eigen::ArrayXXd losses(goals, means.cols());
  ArrayXd penalties = ArrayXd::Zero(means.cols());
  for (int k = 0; const Outcome& outcome : outcomes) {
    const ArrayXd own = means.row(k);
    if (k < goals) losses.row(k) = own.unaryExpr([&](double y) { return outcome.loss(y); }) / span_of(targets[k]);
    penalties += kBoundsWeight * (outcome.low - own).max(own - outcome.high).max(0) / span_of(targets[k++]);
  }
  // Each is the best that is left under random weights of the goals, and the first is the best that meets the bounds.
  std::vector<int> leaders;
  if (means.cols() > 0) losses.colwise() -= ArrayXd(losses.rowwise().minCoeff());
  Random random(0);
  while (leaders.size() < std::min<Eigen::Index>(means.cols(), kLeadersForAGoal * std::min(2 * goals - 1, 4))) {
    ArrayXd weights(goals);
    for (double& weight : weights) weight = square(std::log(1 - random.uniform()));
    const double strictness = leaders.empty() ? 1e9 : 1;
    const ArrayXd cost =
        (losses.colwise() * (weights / weights.sum())).colwise().maxCoeff().transpose() + strictness * penalties;
    cost.minCoeff(&leaders.emplace_back());
    penalties[leaders.back()] = HUGE_VAL;
  }
  return leaders;
}

}  // namespace evinet
