#include "run/output_biases.hpp"

#include <algorithm>
#include <cmath>

namespace evinet {

void free_output_biases(Network& network, int rows) {
  // Tuned on hard inputs.
  constexpr double kSlight = 0.01;
  const int first = network.topology.bias_start(network.topology.count - 1);
  const auto vague = static_cast<Group>(network.precisions.size());
  for (int bias = first; bias < network.weights.size(); ++bias) {
    if (network.held(bias) || network.precisions[network.group(bias)].alpha < kSlight * network.beta * rows) continue;
    network.precisions.resize(vague + 1, {kMinAlpha, true});
    network.groups.resize(network.weights.size(), 0);
    network.groups[bias] = vague;
  }
}

bool level_biases(Unfinished& own, const TrainingSet& set, const NoiseKind& kind) {
  constexpr double kSettled = 0.03;  // In eta.
  for (int k = 0; k < own.guides.cols; ++k) {
    const OutputScale& scale = own.member.scales[k];
    for (int row = 0; row < own.guides.rows; ++row)
      own.guides(row, k) = scale.offset + scale.scale * own.seen.outputs(row, k);
  }
  renew_sites(own, set, kind);
  Network& network = own.member.network;
  bool settled = true;
  for (int k = 0; k < own.guides.cols; ++k) {
    const Law law = set.numbers->laws[k];
    const bool linked = !adds_noise(law);
    const auto [offset, scale, knee] = own.member.scales[k];
    double sum = 0;
    double total = 0;
    for (int row = 0; row < own.data.rows; ++row) {
      const double u = offset + scale * own.seen.outputs(row, k);
      double weight = row_noise_weights(own.data, row)[k];
      // Weighted by the slope of the mean, the errors balance in the target's own units.
      if (linked && link_of(law) == LinkKind::logarithm && weight > 0) {
        weight =
            set.count(row) * set.numbers->observed.at(row, k).exposure * std::exp(bent(knee, u)) * bend_slope(knee, u);
      }
      sum += weight * ((*own.data.targets)(row, k) - own.seen.outputs(row, k));
      total += weight;
    }
    if (!std::isfinite(sum / total)) continue;
    const double move = linked ? std::clamp(scale * sum / total, -1.0, 1.0) / scale : sum / total;
    network.weights[network.topology.bias_start(network.topology.count - 1) + k] += move;
    settled = settled && std::fabs(linked ? scale * move : move) < kSettled;
  }
  return settled;
}

}  // namespace evinet
