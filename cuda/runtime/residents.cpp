#include "runtime/residents.hpp"

namespace evinet::gpu {

bool Residents::drop_dead() {
  return std::erase_if(copies_, [](const auto& entry) { return entry.second.source.expired(); }) > 0;
}

bool Residents::add(Queue& queue, const DataView& data) {
  const std::size_t before = copies_.size();
  for (const auto* source : {&data.inputs, &data.targets, &data.noise_weights}) {
    if (*source == nullptr || copies_.contains(source->get())) continue;
    const std::vector<double>& values = (*source)->values;
    Copy copy{.source = *source};
    auto* doubles = reinterpret_cast<double*>(copy.memory.reserve(values.size() * (sizeof(double) + sizeof(float))));
    auto* floats = reinterpret_cast<float*>(doubles + values.size());
    queue.upload(doubles, values);
    queue.upload(floats, std::vector<float>(values.begin(), values.end()));
    copy.matrix = {floats, doubles, (*source)->rows};
    copies_.emplace(source->get(), std::move(copy));
  }
  return copies_.size() > before;
}

DeviceData Residents::find(const DataView& data) const {
  const auto copy_of = [&](const auto& source) { return source ? copies_.at(source.get()).matrix : DeviceMatrix{}; };
  return {copy_of(data.inputs), copy_of(data.targets), copy_of(data.noise_weights), data.rows, data.likelihood};
}

}  // namespace evinet::gpu
