#include "run/training_set.hpp"

#include <algorithm>
#include <numeric>

#include "base/binomial.hpp"

namespace evinet {

TrainingSet TrainingSet::first(int count) const {
  TrainingSet sample = *this;
  sample.data.rows = std::min(count, data.inputs->rows);
  if (!numbers) return sample;
  const auto sum = [&](const std::vector<double>& values) {
    return std::accumulate(values.begin(), values.begin() + sample.rows(), 0.0);
  };
  sample.log_factor_sum = sum(numbers->log_factors);
  sample.data.counted = sum(numbers->counted) / sample.rows() / outputs();
  return sample;
}

double TrainingSet::screening_optimism() const {
  // Tuned on tables.
  constexpr double kLargest = 0.5;
  const double nats = log_binomial(std::max(all_features, inputs()), inputs());
  return std::exp(std::min(nats / values(), kLargest));
}

DataView TrainingSet::view_for(const Topology& topology) const {
  DataView view = data;
  if (wants_raw_targets(topology)) view.targets = raw_targets;
  return view;
}

double TrainingSet::evidence_shift(const Topology& topology) const {
  return log_factor_sum + (wants_raw_targets(topology) ? rows() * log_scale : 0.0);
}

}  // namespace evinet
