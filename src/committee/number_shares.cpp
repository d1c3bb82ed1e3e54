#include "committee/weighting.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "committee/stacking.hpp"
#include "network/topology.hpp"

namespace evinet {
namespace {

// Tuned on regression.
constexpr int kFewestRowsToCalibrate = 40;
/// The disagreement of many members repeats part of each one's own uncertainty and misfit, so those count for less.
/// A lone network that a search picked is less certain than its own posterior says, which ignores all the others.
constexpr int kManyMembers = 6;
constexpr double kSharedNoiseFactor = 0.88;
constexpr double kSharedModelFactor = 0.5;
constexpr double kLoneModelFactor = 2.5;
/// A posterior variance costs W^2 a row and a forward pass only W. In a large committee, one member in this many keeps
/// its posterior and stands for the others; the likelihood and the coverage of new rows barely notice.
constexpr int kMembersPerPosterior = 3;
constexpr int kFewestPosteriors = 4;
/// The nats of leave-one-out likelihood, over all rows, that further members may cost. That estimate flatters networks
/// that follow the noise, so within its error the larger committee is the safer one.
constexpr double kAffordableLoss = 60;
/// A network's prior share is its evidence, as if there were only this many values.
constexpr double kEvidenceValues = 8;
/// A network with less than this part of an equal share is left out.
constexpr double kLeastOfEqualShare = 0.1;
constexpr double kLeastKernelShare = 0.2;
constexpr double kLeastKernelGain = 0.02;  // In the logarithm of the squared error.
constexpr double kLeastNetworkShare = 0.01;

// Tuned on tables.
/// Networks and kernels are picked and weighted by their left-out errors, which are then too small by this factor.
constexpr double kPickedOptimism = 1.04;
constexpr double kOddsOfNumberDraws = 2;
/// Nats a value. The others' left-out densities are flattered by about this much.
constexpr double kAffordableBlur = 0.1;

// Not tuned: a bound on time or memory.
/// Outputs times weights squared, over the posteriors that a committee keeps beyond its first.
constexpr double kMostPosteriorWork = 6e5;

// Tuned on surrogates.
/// Networks whose weights use up more than this part of the values can fit a kink closely, and be far out between the
/// rows. Their left-out errors do not show it, so the kernels then keep a share whatever those say.
constexpr double kSafeUse = 0.15;
constexpr double kLargestHedge = 0.6;

void pick_greedily(const HeldOut& held_out, std::vector<MemberCandidate> candidates, int most_members, Panel& panel) {
  std::vector<std::pair<MemberCandidate*, std::vector<double>>> left;
  left.reserve(candidates.size());
  for (MemberCandidate& candidate : candidates)
    left.emplace_back(&candidate, held_out.densities(candidate, panel.committee));
  std::vector<double> sums(held_out.values(), 0.0);
  const auto sums_with = [&](std::vector<double> densities) {
    for (int i = 0; i < sums.size(); ++i) densities[i] += sums[i];
    return densities;
  };
  for (double peak = kUnfit; panel.chosen.size() < most_members && !left.empty();) {
    std::vector<double> scores;
    scores.reserve(left.size());
    for (const auto& [candidate, densities] : left) {
      scores.push_back(held_out.mean_log(sums_with(densities)) - std::log(panel.chosen.size() + 1));
    }
    const auto best = std::max_element(scores.begin(), scores.end()) - scores.begin();
    if (scores[best] < peak - kAffordableLoss / held_out.values()) break;
    peak = std::max(peak, scores[best]);
    sums = sums_with(left[best].second);
    panel.chosen.push_back(std::move(*left[best].first));
    left.erase(left.begin() + best);
  }
  for (MemberCandidate& candidate : panel.chosen)
    candidate.member.share = 1.0 / static_cast<double>(panel.chosen.size());
}

/// Linearised leave-one-out flatters a network, the more so the more of the values its weights use up.
double optimism(const Member& member, const TrainingSet& set) {
  const bool linearised = member.is_network() && member.network.topology.has_hidden_layer();
  return linearised ? 1 / std::max(1 - member.effective_weights / set.values(), 0.1) : 1;
}

void scale_shares(std::span<MemberCandidate> candidates, double total) {
  double sum = 0;
  for (const MemberCandidate& candidate : candidates) sum += candidate.member.share;
  for (MemberCandidate& candidate : candidates) candidate.member.share *= total / sum;
}

void sort_by_share(std::vector<MemberCandidate>& candidates) {
  std::ranges::stable_sort(candidates, std::greater(), [](const MemberCandidate& own) { return own.member.share; });
}

void stack_networks(const HeldOut& held_out, std::span<const double> weights, std::vector<MemberCandidate>& networks) {
  std::vector<std::vector<double>> errors;
  errors.reserve(networks.size());
  for (const MemberCandidate& network : networks) errors.push_back(held_out.errors(network, weights));
  double top = kUnfit;
  for (const MemberCandidate& own : networks) top = std::fmax(top, own.member.log_evidence);
  std::vector<double> priors;
  priors.reserve(networks.size());
  for (const MemberCandidate& own : networks) {
    priors.push_back(std::exp(std::fmax(kEvidenceValues * (own.member.log_evidence - top) / held_out.values(), -30)));
  }
  const std::vector<double> shares = Stack(errors, held_out.rows()).shares(priors);
  for (int index = 0; MemberCandidate & network : networks) network.member.share = shares[index++];
  std::erase_if(networks,
                [&](const MemberCandidate& own) { return own.member.share < kLeastOfEqualShare / std::ssize(shares); });
  scale_shares(networks, 1);
  sort_by_share(networks);
}

std::vector<double> mean_errors(const HeldOut& held_out, const TrainingSet& set, std::span<const double> weights,
                                std::span<const MemberCandidate> members) {
  std::vector<double> sums(held_out.values());
  for (const MemberCandidate& own : members) {
    const double factor = own.member.share * optimism(own.member, set);
    for (int i = 0; const double error : held_out.errors(own, weights)) sums[i++] += factor * error;
  }
  return sums;
}

/// Stacks the kernels' mean with the networks'. Kernels cost memory and hold training rows, so they get nothing unless
/// they earn a fair share and lower the error.
double share_of_kernels(const HeldOut& held_out, const TrainingSet& set, std::span<const double> weights,
                        std::span<const MemberCandidate> networks, std::span<const MemberCandidate> kernels,
                        double odds) {
  const Stack stack(
      std::array{mean_errors(held_out, set, weights, networks), mean_errors(held_out, set, weights, kernels)},
      held_out.rows());
  const std::vector<double> shares = stack.shares({1, odds});
  const double gain = stack.log_error(std::array{1.0, 0.0}) - stack.log_error(shares);
  if (shares[0] < kLeastNetworkShare) return 1;
  double used = 0;
  for (const MemberCandidate& own : networks) used += own.member.share * own.member.effective_weights / set.values();
  const double hedge = std::min(kLargestHedge, 2 * (used - kSafeUse));
  if (hedge > kLeastKernelShare) return std::max(hedge, shares[1]);
  return shares[1] > kLeastKernelShare && gain > kLeastKernelGain ? shares[1] : 0;
}

/// Under a link, the mean of the draws' outputs is not that of the target. So their level is moved until their errors
/// balance, by the secant method.
void level_draws(const HeldOut& held_out, const TrainingSet& set, std::span<const double> weights,
                 MemberCandidate& draws) {
  constexpr double kFirstMove = 0.05;
  constexpr double kLargestMove = 0.5;
  std::vector<double> moves(set.outputs());
  std::vector<double> sums(set.outputs());
  for (int round = 0; round < 3; ++round) {
    const std::vector<double> errors = held_out.errors(draws, weights);
    for (int k = 0; k < set.outputs(); ++k) {
      if (adds_noise(set.numbers->laws[k]) || set.numbers->observed.censors(k)) continue;
      const auto own = std::span(errors).subspan(std::size_t{1} * k * held_out.rows(), held_out.rows());
      const double before = std::exchange(sums[k], std::reduce(own.begin(), own.end()));
      const double move = round == 0 ? kFirstMove : moves[k] * sums[k] / (before - sums[k]);
      moves[k] = std::isfinite(move) ? std::clamp(move, -kLargestMove, kLargestMove) : 0;
      draws.member.scales[k].offset += moves[k];
    }
  }
}

/// Squared errors do not show that draws blur a law which the others find sharp. So their share is lowered until what
/// it costs in density is no more than what it gains in error.
double unblurred_share(const HeldOut& held_out, const Panel& panel, const MemberCandidate& draws, const Stack& stack,
                       double share) {
  constexpr double kStep = 0.8;
  const std::vector<double> others = held_out.densities(panel);
  const std::vector<double> own = held_out.densities(draws, panel.committee);
  const auto score = [&](double part) {
    std::vector<double> mixed(others.size());
    for (int i = 0; i < mixed.size(); ++i) mixed[i] = std::lerp(others[i], own[i], part);
    return held_out.mean_log(mixed) - stack.log_error(std::array{1 - part, part}) / 2;
  };
  const double needed = score(0) - kAffordableBlur;
  while (share >= kLeastDrawsShare && score(share) < needed) share *= kStep;
  return share;
}

/// Widens the noise while that raises the leave-one-out likelihood. It is never narrowed: the estimate is optimistic.
void calibrate(const HeldOut& held_out, Panel& panel) {
  constexpr double kStep = 1.15;
  constexpr int kMostSteps = 12;
  Committee& committee = panel.committee;
  if (panel.chosen.size() >= kManyMembers) {
    committee.noise_factor = kSharedNoiseFactor;
    committee.model_factor = kSharedModelFactor;
  } else if (panel.chosen.front().member.network.topology.has_hidden_layer()) {
    committee.model_factor = kLoneModelFactor;
  }
  double best = held_out.mean_log(held_out.densities(panel));
  for (int step = 0; step < kMostSteps; ++step) {
    const double before = std::exchange(committee.noise_factor, committee.noise_factor * kStep);
    const double wider = held_out.mean_log(held_out.densities(panel));
    if (!(wider > best)) {
      committee.noise_factor = before;
      return;
    }
    best = wider;
  }
}

/// Members keep their order, so the first few of them still have their share of the posteriors.
void thin_posteriors(Committee& committee) {
  const bool many =
      std::ranges::count_if(committee.members, &Member::is_network) >= kFewestPosteriors * kMembersPerPosterior;
  double work = 0;
  double all = 0;
  double kept = 0;
  for (int index = 0; Member & member : committee.members) {
    if (!member.is_network()) continue;
    all += member.share;
    const bool due = (!many || index++ % kMembersPerPosterior == 0) && !member.posterior.empty();
    if (due && kept > 0) work += variance_work(member.network.topology);
    if (due && work <= kMostPosteriorWork) {
      kept += member.share;
    } else {
      member.posterior = std::vector<double>();
    }
  }
  if (kept > 0) committee.model_factor *= all / kept;
}

/// Committee::target_factors, from the members' left-out errors. A row with independent errors is added, as weighty as
/// those that count most, so that a few rows cannot show errors to cancel.
std::vector<double> target_factors(const TrainingSet& set, std::span<const MemberCandidate> members) {
  const Matrix& loadings = set.numbers->loadings;
  const HeldOut held_out(set, members.front().left_out.outputs.rows);
  const std::vector<double> errors = mean_errors(held_out, set, std::vector(held_out.values(), 1.0), members);
  std::vector<double> factors;
  for (int k = 0; k < loadings.rows; ++k) {
    double together = 0;
    double apart = 0;
    double squares = 0;
    for (int row = 0; row < held_out.rows(); ++row) {
      double sum = 0;
      double own = 0;
      for (int c = 0; c < loadings.cols; ++c) {
        const double part = loadings(k, c) * errors[c * held_out.rows() + row];
        sum += part;
        own += set.count(row) * square(part);
      }
      together += set.count(row) * square(sum);
      apart += own;
      squares += square(own);
    }
    const double factor = (together + squares / apart) / (apart + squares / apart);
    factors.push_back(std::isnormal(factor) ? factor : 1);
  }
  return factors;
}

/// Noise measured from few residuals is itself uncertain, which gives the predictions Student's tails.
int tails_for(const TrainingSet& set, const MemberCandidate& first, int of_noise) {
  const double spare = set.values() / set.outputs() -
                       std::max(first.member.is_network() ? first.member.effective_weights / set.outputs() : 0, 1.0);
  const int of_sample = spare > kMaxDegreesOfFreedom ? 0 : std::max(3, static_cast<int>(std::lround(spare)));
  return of_noise == 0 || of_sample == 0 ? std::max(of_noise, of_sample) : std::min(of_noise, of_sample);
}

}  // namespace

Panel number_shares(const TrainingSet& set, std::vector<MemberCandidate> networks, std::vector<MemberCandidate> kernels,
                    const MixtureRules& rules) {
  const MemberCandidate& first = networks.empty() ? kernels.front() : networks.front();
  const HeldOut held_out(set, first.left_out.outputs.rows);
  Panel panel{{.degrees_of_freedom = tails_for(set, first, rules.degrees_of_freedom)}};
  pick_greedily(held_out, std::move(networks), rules.most_members, panel);
  double kernel_share = panel.chosen.empty() ? 1 : 0;
  if (!panel.chosen.empty() && panel.chosen.size() + kernels.size() > 1) {
    const std::vector<double> weights = held_out.error_weights(panel.chosen);
    stack_networks(held_out, weights, panel.chosen);
    if (!kernels.empty())
      kernel_share = share_of_kernels(held_out, set, weights, panel.chosen, kernels, rules.kernel_odds);
  }
  if (kernel_share == 0) kernels.clear();
  panel.chosen.resize(kernel_share == 1 ? 0 : std::min(panel.chosen.size(), rules.most_members - kernels.size()));
  scale_shares(panel.chosen, 1);
  if (rules.calibrate && set.rows() >= kFewestRowsToCalibrate && !panel.chosen.empty()) calibrate(held_out, panel);
  if (kernel_share > 0.5)
    panel.committee.degrees_of_freedom = tails_for(set, kernels.front(), rules.degrees_of_freedom);
  scale_shares(kernels, kernel_share);
  scale_shares(panel.chosen, 1 - kernel_share);
  std::ranges::move(kernels, std::back_inserter(panel.chosen));
  sort_by_share(panel.chosen);
  return panel;
}

void add_draws(const TrainingSet& set, MemberCandidate draws, int most_members, Panel& panel) {
  const HeldOut held_out(set, draws.left_out.outputs.rows);
  draws.member.share = 1;
  // Under a link the noise follows the mean, so the draws' own would excuse their worst errors.
  std::vector<double> weights = held_out.error_weights({&draws, 1});
  for (int i = 0; const double other : held_out.error_weights(panel.chosen)) {
    if (set.numbers->laws[i / held_out.rows()] != Law::student)
      weights[i] = other > 0 ? other * weights[i] / std::hypot(other, weights[i]) : 0;
    ++i;
  }
  level_draws(held_out, set, weights, draws);
  std::vector<double> others = mean_errors(held_out, set, weights, panel.chosen);
  const auto all_networks = [&](const auto& holds) {
    return std::ranges::all_of(panel.chosen,
                               [&](const auto& own) { return own.member.is_network() && holds(own.member.network); });
  };
  const bool linear = all_networks([](const Network& network) { return !network.topology.has_hidden_layer(); });
  const bool constant = all_networks(is_constant);
  const double flattered = constant ? 1 : set.screening_optimism() * (linear ? 1 : kPickedOptimism);
  for (double& error : others) error *= flattered;
  const Stack stack(std::array{others, held_out.errors(draws, weights)}, held_out.rows());
  const double share =
      unblurred_share(held_out, panel, draws, stack, stack.shares({1, linear ? 1 : kOddsOfNumberDraws})[1]);
  const double gain = stack.log_error(std::array{1.0, 0.0}) - stack.log_error(std::array{1 - share, share});
  draws.member.share = share_of_draws(share, held_out.values() * gain / 2, held_out.values(), constant);
  if (draws.member.share == 0) return;
  panel.chosen.resize(draws.member.share == 1 ? 0 : std::min<std::size_t>(panel.chosen.size(), most_members - 1));
  scale_shares(panel.chosen, 1 - draws.member.share);
  panel.chosen.push_back(std::move(draws));
  sort_by_share(panel.chosen);
}

ScoredCommittee scored(const TrainingSet& set, Panel panel) {
  // A network that nearly interpolates has next to no residuals, and linearising finds no error in leaving one out.
  const bool trusted = std::ranges::all_of(panel.chosen, [&](const MemberCandidate& own) {
    return !own.member.is_network() || own.member.effective_weights <= set.values() / 2;
  });
  std::optional<LeaveOneOut> estimate;
  if (trusted) estimate = HeldOut(set, panel.chosen.front().left_out.outputs.rows).estimate(panel);
  if (set.numbers->loadings.cols > 1) panel.committee.target_factors = target_factors(set, panel.chosen);
  for (MemberCandidate& candidate : panel.chosen) panel.committee.members.push_back(std::move(candidate.member));
  thin_posteriors(panel.committee);
  return {std::move(panel.committee), std::move(estimate)};
}

}  // namespace evinet
