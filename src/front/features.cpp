#include "front/features.hpp"

#include <algorithm>
#include <numeric>

namespace evinet {

std::vector<double> feature_worth(const Encoding& encoding, std::span<const double> relevance) {
  const auto variance = [](const Feature& level) { return level.imputed * (1 - level.imputed); };
  std::vector<double> sums(encoding.columns.size());
  std::vector<double> variances(sums.size());
  for (int index = 0; index < relevance.size(); ++index) {
    const Feature& feature = encoding.features[index];
    if (feature.kind != FeatureKind::level) continue;
    sums[feature.column] += relevance[index];
    variances[feature.column] += variance(feature);
  }
  std::vector<double> worth(relevance.begin(), relevance.end());
  for (int index = 0; index < worth.size(); ++index) {
    const Feature& feature = encoding.features[index];
    if (feature.kind == FeatureKind::level && variances[feature.column] > 0)
      worth[index] = sums[feature.column] * variance(feature) / variances[feature.column];
  }
  return worth;
}

void sort_dropped_features(int searched, Encoding& encoding, Committee& committee, std::vector<double>& relevance) {
  const std::vector<double> worth = feature_worth(encoding, relevance);
  std::vector<int> order(worth.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order.begin() + searched, order.end(), std::greater(),
                           [&](int feature) { return worth[feature]; });

  const std::vector<Feature> features = encoding.features;
  const std::vector<double> shares = relevance;
  std::vector<int> places(order.size());
  for (int place = 0; place < order.size(); ++place) {
    places[order[place]] = place;
    encoding.features[place] = features[order[place]];
    relevance[place] = shares[order[place]];
  }
  for (Member& member : committee.members) {
    if (!member.draws) continue;
    for (WideInput& input : member.draws->inputs) {
      for (int& feature : input.features) feature = places[feature];
    }
  }
}

}  // namespace evinet
