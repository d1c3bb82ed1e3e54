#include "run/training_set.hpp"

#include <algorithm>
#include <numeric>

namespace evinet {

TrainingSet TrainingSet::first(int count) const {
  TrainingSet sample = *this;
  sample.data.rows = std::min(count, data.inputs->rows);
  sample.log_factor_sum =
      log_factors ? std::accumulate(log_factors->begin(), log_factors->begin() + sample.rows(), 0.0) : 0.0;
  return sample;
}

DataView TrainingSet::view_for(const Topology& topology) const {
  DataView view;
  set_view(view, topology);
  return view;
}

void TrainingSet::set_view(DataView& view, const Topology& topology) const {
  view = data;
  if (wants_raw_targets(topology)) view.targets = raw_targets;
}

double TrainingSet::evidence_shift(const Topology& topology) const {
  return log_factor_sum + (wants_raw_targets(topology) ? rows() * log_scale : 0.0);
}

}  // namespace evinet
