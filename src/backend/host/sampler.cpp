#include "backend/host/sampler.hpp"

#include <memory>

namespace evinet::host {

SampleResult sample(Kernels& kernels, const SampleJob& job, const Control& control) {
  const DataView& data = job.data;
  auto chain = job.chain<double>();
  chain.places = data.inputs->values.data();
  chain.targets = data.targets->values.data();
  if (data.noise_weights) chain.noise_weights = data.noise_weights->values.data();
  SampleResult result{.state = job.state};
  result.draw.resize(chain.prior.shape.weights());
  chain.draw = result.draw.data();
  chain.position = result.state.position.data();
  chain.information = result.state.information.data();

  // Rows that start on a cache line are read in fewer loads.
  constexpr std::size_t kLine = 64;
  std::vector<std::vector<float>> arrays;
  chain.lay_out([&](int count) {
    void* start = arrays.emplace_back(count + kLine).data();
    std::size_t room = (count + kLine) * sizeof(float);
    return static_cast<float*>(std::align(kLine, count * sizeof(float), start, room));
  });
  if (!kernels.run_chain(chain, control)) return {};
  result.status = status_at_end(result);
  return result;
}

}  // namespace evinet::host
