#include "kernels/block.cuh"
#include "rules/starting_weights.hpp"

// What follows from a job's topology and seed. Done on the host, it would take longer than several steps of training.
namespace evinet::gpu {
namespace {

/// Thread t takes entry t of the table.
__device__ void wire(Job& job) {
  static_assert(kMaxLayers * kMaxLayers <= kThreads);
  const int from = this_thread() / kMaxLayers;
  const int to = this_thread() % kMaxLayers;
  if (from > to || to >= job.topology.count) return;
  job.wiring.matrix_start[from][to] = static_cast<std::int16_t>(job.topology.matrix_start(from, to));
  if (from == 0) job.wiring.first_unit[to] = static_cast<std::int16_t>(job.topology.first_unit(to));
}

struct Ends {
  int layer;  ///< That the weight leads to.
  int from;
  int to;
};

__device__ Ends ends_of(const Job& job, int weight) {
  const Wiring& wiring = job.wiring;
  int layer = job.topology.count - 1;
  while (wiring.matrix_start[0][layer] > weight) --layer;
  int source = layer;  // A layer that is no source starts where the next one does, and so is never the last to match.
  while (wiring.matrix_start[source][layer] > weight) --source;
  const int offset = weight - wiring.matrix_start[source][layer];
  const int first = wiring.first_unit[layer] - job.topology.inputs();
  if (source == layer) return {layer, job.shape.units, first + offset};
  const int width = job.topology.layers[source].units;
  return {layer, wiring.first_unit[source] + offset % width, first + offset / width};
}

/// Mapping: one block for each job. Each thread takes a run of weights, whose links follow those of the runs before.
__global__ void __launch_bounds__(kThreads, kBlocks) set_up_kernel(Chosen chosen) {
  Job& job = this_job(chosen);
  const auto group_of = [groups = job.groups](int weight) { return groups != nullptr ? groups[weight] : Group{0}; };
  const int each = ceil_div(job.shape.weights, kThreads);
  const int first = this_thread() * each;
  const int end = smaller(first + each, job.shape.weights);

  double* free_counts = lay_out<SumSpace>().by_thread;
  int free = 0;
  for (int weight = first; weight < end; ++weight) free += group_of(weight) != kHeld ? 1 : 0;
  free_counts[this_thread()] = free;
  wire(job);
  __syncthreads();
  if (first >= end) return;

  double links_before = 0;
  for (int earlier = 0; earlier < this_thread(); ++earlier) links_before += free_counts[earlier];
  for (int weight = first, link = static_cast<int>(links_before); weight < end; ++weight) {
    const Ends ends = ends_of(job, weight);
    const Group group = group_of(weight);
    if (job.draws_weights) {
      const StartingSpread spread = starting_spread(job.topology, ends.layer, job.input_scale);
      const double scale = ends.from == job.shape.units ? spread.biases : spread.weights;
      job.weights[weight] = group == kHeld ? 0.0 : starting_draw(job.seed, weight) * scale;
    }
    job.trial_weights[weight] = job.weights[weight];
    if (group == kHeld) continue;
    job.direction[link] = job.old_gradient[link] = 0;
    job.links[link++] = {static_cast<std::int16_t>(weight), static_cast<std::int16_t>(ends.from),
                         static_cast<std::int16_t>(ends.to), group};
  }
}

__global__ void idle_kernel() {}

}  // namespace

void try_a_kernel(cudaStream_t stream) { launch_kernel(idle_kernel, dim3(1), kWarp, 0, stream); }

void set_up_jobs(const Launch& launch) { start(set_up_kernel, launch, {.shared_bytes = bytes_for<SumSpace>({})}); }

}  // namespace evinet::gpu
