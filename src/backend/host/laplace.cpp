#include "backend/host/laplace.hpp"

#include <algorithm>
#include <cmath>

namespace evinet::host {

double target_values(const DataView& data, const Topology& topology) {
  return data.counted * data.rows * topology.outputs();
}

bool all_sane(std::span<const double> weights) { return std::all_of(weights.begin(), weights.end(), sane_weight); }

void fill_ridge(const Network& network, std::vector<double>& ridge) {
  ridge.resize(network.weights.size());
  for (int i = 0; i < ridge.size(); ++i) {
    ridge[i] = network.held(i) ? 1.0 : network.precisions[network.group(i)].alpha / network.beta;
  }
}

double prior_penalty(const Network& network, std::span<const double> weights) {
  double sum = 0;
  for (int i = 0; i < weights.size(); ++i) {
    if (!network.held(i)) sum += network.precisions[network.group(i)].alpha * square(weights[i]);
  }
  return sum / 2;
}

void drop_held(const Network& network, Sums& sums) {
  for (int i = 0; i < network.groups.size(); ++i) {
    if (!network.held(i)) continue;
    if (!sums.gradient.empty()) sums.gradient[i] = 0;
    for (int j = 0; j < sums.curvature.rows; ++j) sums.curvature(std::max(i, j), std::min(i, j)) = 0;
  }
}

std::optional<Laplace> laplace_from(const Network& network, const DataView& data, double data_error,
                                    const Inverse& inverse) {
  Laplace result{.shares = std::vector<double>(network.weights.size(), 0.0)};
  Evidence& evidence = result.evidence;
  std::vector<int> sizes(network.precisions.size(), 0);
  for (int i = 0; i < network.weights.size(); ++i) {
    if (network.held(i)) continue;
    ++sizes[network.group(i)];
    result.shares[i] = determined_share(network.precisions[network.group(i)].alpha, inverse.diagonal[i] / network.beta);
    evidence.gamma += result.shares[i];
  }
  double log_prior_det = 0;
  evidence.log_det = inverse.log_det;
  for (int group = 0; group < sizes.size(); ++group) {
    log_prior_det += sizes[group] * std::log(network.precisions[group].alpha);
    evidence.log_det += sizes[group] * std::log(network.beta);
  }
  evidence.data_error = data_error;
  evidence.penalty = prior_penalty(network, network.weights);
  evidence.log_evidence =
      log_evidence(evidence, data.likelihood, log_prior_det, network.beta, target_values(data, network.topology));
  if (!std::isfinite(evidence.log_evidence)) return std::nullopt;
  return result;
}

std::vector<double> posterior_from(const Network& network, std::vector<double> factor) {
  const double scale = 1 / std::sqrt(network.beta);
  for (double& entry : factor) entry *= scale;
  for (int i = 0; i < network.groups.size(); ++i) {
    if (network.held(i)) factor[packed_index(i, i)] = 0;
  }
  return factor;
}

bool updates_precisions(const Network& network, const Schedule& schedule, Likelihood likelihood) {
  const bool any_free = std::any_of(network.precisions.begin(), network.precisions.end(),
                                    [](const Precision& precision) { return !precision.fixed; });
  return schedule.update_every > 0 && (any_free || (schedule.update_beta && likelihood == Likelihood::gaussian));
}

void update_precisions(Network& network, const Schedule& schedule, const DataView& data, const Laplace& laplace) {
  std::vector<double> gamma(network.precisions.size(), 0.0);
  std::vector<double> squares(network.precisions.size(), 0.0);
  for (int i = 0; i < network.weights.size(); ++i) {
    if (network.held(i)) continue;
    gamma[network.group(i)] += laplace.shares[i];
    squares[network.group(i)] += square(network.weights[i]);
  }
  for (int group = 0; group < gamma.size(); ++group) {
    if (!network.precisions[group].fixed) network.precisions[group].alpha = updated_alpha(gamma[group], squares[group]);
  }
  if (schedule.update_beta && data.likelihood == Likelihood::gaussian) {
    network.beta =
        updated_beta(laplace.evidence.gamma, laplace.evidence.data_error, target_values(data, network.topology));
  }
}

}  // namespace evinet::host
