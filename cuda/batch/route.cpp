#include "batch/route.hpp"

#include <algorithm>

namespace evinet::gpu {

Shape shape_of(const Network& network) {
  const int weights = network.topology.weight_count();
  const int units = network.topology.unit_count();
  return {weights, weights - static_cast<int>(std::ranges::count(network.groups, kHeld)), units,
          units - network.topology.inputs()};
}

Route::Route(const Variant& variant, Capacity capacity, const Network& network, const DataView& data,
             const Schedule& schedule)
    : variant_(variant),
      shape_(shape_of(network)),
      tiles_(std::max(ceil_div(data.rows, kThreads), 1)),
      outputs_(network.topology.outputs()),
      damped_(schedule.optimizer == Optimizer::levenberg_marquardt),
      curvature_(schedule.curvature) {
  const bool factorises = variant.fused && shape_.order() <= kThreads;
  // Buckets part here, so that larger networks do not cost smaller ones a second block on each multiprocessor.
  two_at_once_ = 2 * bytes_to_serve(shape_, Need::step, variant.float_algebra) < capacity.shared_bytes;
  const bool one_chunk = tiles_ <= tiles_in_a_chunk();
  for (const Arithmetic arithmetic : {Arithmetic::single, Arithmetic::precise}) {
    const auto offer = [&](Need need, bool possible, bool in_float) {
      if (possible && bytes_to_serve(shape_, need, in_float) <= capacity.shared_bytes) fused_.add({need, arithmetic});
    };
    const bool single = arithmetic == Arithmetic::single;
    offer(Need::trial_error, one_chunk, single);
    offer(Need::gradient, one_chunk, single);
    offer(Need::step, factorises, float_matrix({Need::step, arithmetic}));
    offer(Need::evidence, factorises && !floored(), float_matrix({Need::evidence, arithmetic}));
    if (variant.fused && gram_bytes(shape_, arithmetic, products(arithmetic)) <= capacity.shared_bytes) {
      fused_.add({Need::gauss_newton, arithmetic});
    }
  }
}

int Route::tiles_in_a_chunk() const {
  // Enough chunks for one network to fill a large GPU twice. A chunk of fewer tiles would spend its time on writing
  // sums, and one of more would sum too many rows in float.
  constexpr int kChunksWanted = 256;
  return std::clamp(ceil_div(tiles_, kChunksWanted), 4, 16);
}

Products Route::products(Arithmetic arithmetic) const {
  if (float_matrix({Need::gauss_newton, arithmetic})) return Products::plain_float;
  return variant_.tensor_sums ? Products::tensor_double : Products::plain_double;
}

Services Route::services() const {
  Services services{.float_algebra = variant_.float_algebra};
  // Conjugate gradient seldom needs the evidence, and without room for a matrix more blocks run at once.
  for (const Need need : {Need::trial_error, damped_ ? Need::step : Need::gradient, Need::evidence}) {
    for (const Request request : {Request{need, Arithmetic::single}, Request{need, Arithmetic::precise}}) {
      if (fused(request) && (damped_ || need != Need::evidence)) services.requests.add(request);
    }
  }
  return services;
}

int Route::padded_size(bool uses_padding) const {
  const int links = std::max(shape_.links, 1);
  return round_up(links, uses_padding && links <= 256 ? 16 : 64);
}

BucketKey Route::key(bool uses_padding, unsigned flags) const {
  return {padded_size(uses_padding),
          tiles_,
          outputs_,
          static_cast<int>(fused_.bits()),
          (two_at_once_ ? 0 : 8) + (damped_ ? 4 : 0) + (curvature_.exact ? 2 : 0) + (floored() ? 1 : 0),
          static_cast<int>(flags)};
}

}  // namespace evinet::gpu
