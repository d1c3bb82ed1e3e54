#include "front/pupil.hpp"

#include <algorithm>
#include <numeric>

#include "network/edit.hpp"

namespace evinet {

Pupil Pupil::of(const Network& network) {
  Pupil pupil{network, std::vector<int>(network.topology.inputs())};
  std::iota(pupil.features.begin(), pupil.features.end(), 0);
  pupil.drop_unused_inputs();
  return pupil;
}

void Pupil::drop_unused_inputs() {
  const std::vector<bool> used = used_inputs(network);
  std::vector<int> inputs;
  for (int input = 0; input < used.size(); ++input) {
    if (!used[input]) continue;
    features[inputs.size()] = features[input];
    inputs.push_back(input);
  }
  features.resize(inputs.size());
  network = with_inputs(network, inputs);
}

DataView Pupil::view_of(const TrainingSet& set) const {
  DataView data = set.view_for(network.topology);
  Matrix inputs(data.rows, static_cast<int>(features.size()));
  for (int input = 0; const int feature : features)
    std::ranges::copy(data.inputs->column(feature).first(data.rows), inputs.column(input++).begin());
  data.inputs = std::make_shared<Matrix>(std::move(inputs));
  return data;
}

}  // namespace evinet
