#include "committee/weighting.hpp"

#include <algorithm>
#include <boost/math/tools/minima.hpp>
#include <cmath>

#include "committee/stacking.hpp"

namespace evinet {
namespace {

// Tuned on classes.
/// Nats of fitness for each factor e in a member's share.
constexpr double kShareTemperature = 30;
constexpr double kCommitteeModeration = 0.1;

// Tuned on tables.
constexpr double kClassTrust = 4.5;
constexpr double kOddsOfDraws = 4;

LeaveOneOut score_held_out_classes(const Matrix& probabilities, const TrainingSet& set) {
  double total = 0;
  for (int row = 0; row < probabilities.rows; ++row) total += set.count(row);
  LeaveOneOut result;
  for (int row = 0; row < probabilities.rows; ++row) {
    const double right = probabilities(row, *encoded_class(*set.data.targets, row));
    bool wrong = false;
    for (int label = 0; label < probabilities.cols; ++label) wrong = wrong || probabilities(row, label) > right;
    result.log_likelihood += set.count(row) * std::log(std::max(right, kLeastProbability)) / total;
    result.error_rate += wrong ? set.count(row) / total : 0.0;
  }
  return result;
}

void add_held_out(const TrainingSet& set, const MemberRows& at, double model_factor, double share, Matrix& held_out) {
  std::vector<double> own(held_out.cols);
  for (int row = 0; row < held_out.rows; ++row) {
    class_probabilities(set.data.likelihood, at.outputs, at.variance, row, model_factor, own);
    for (int label = 0; label < own.size(); ++label) held_out(row, label) += share * own[label];
  }
}

/// As Stack, with the log loss for half the log of the squared error.
void stack_draws(const TrainingSet& set, const MemberCandidate& draws, Committee& committee, Matrix& held_out) {
  Matrix own(held_out.rows, held_out.cols);
  add_held_out(set, draws.left_out, 0, 1, own);
  const auto mixed = [&](double share) {
    Matrix both = held_out;
    for (int i = 0; double& value : both.values) value = std::lerp(value, own.values[i++], share);
    return both;
  };
  const auto loss = [&](double share) { return -score_held_out_classes(mixed(share), set).log_likelihood; };
  const auto cost = [&](double share) {
    return kClassTrust * std::sqrt(own.rows) * loss(share) + share * std::log(share / kOddsOfDraws) +
           (1 - share) * std::log1p(-share);
  };
  const double best = boost::math::tools::brent_find_minima(cost, 1e-3, 1 - 1e-3, 10).first;
  const double share = share_of_draws(best, own.rows * (loss(0) - loss(best)), own.rows, false);
  if (share == 0) return;
  held_out = mixed(share);
  if (share == 1) committee.members.clear();
  double others = 0;
  for (const Member& member : committee.members) others += member.share;
  for (Member& member : committee.members) {
    member.share *= (1 - share) / others;
    // Beside draws its slight moderation is not worth the time that it takes.
    member.posterior = std::vector<double>();
  }
  committee.members.insert(committee.members.begin(), draws.member)->share = share;
}

}  // namespace

ScoredCommittee class_shares(const TrainingSet& set, std::span<const MemberCandidate> candidates,
                             const MemberCandidate* draws) {
  Committee committee{.model_factor = candidates.size() == 1 ? 1.0 : kCommitteeModeration};
  const double top = std::ranges::max(candidates, {}, &MemberCandidate::fitness).fitness;
  double shares = 0;
  for (const MemberCandidate& candidate : candidates) {
    shares += committee.members.emplace_back(candidate.member).share =
        std::exp(std::max((candidate.fitness - top) / kShareTemperature, -30.0));
  }
  Matrix held_out(candidates.front().left_out.outputs.rows, std::max(set.outputs(), 2));
  for (int index = 0; const MemberCandidate& candidate : candidates)
    add_held_out(set, candidate.left_out, committee.model_factor, committee.members[index++].share / shares, held_out);
  if (draws != nullptr) stack_draws(set, *draws, committee, held_out);
  return {std::move(committee), score_held_out_classes(held_out, set)};
}

}  // namespace evinet
