#include "kernels/block.cuh"

// Chains over a wide network's posterior; see rules/chain.hpp. A block runs one, for many steps.
namespace evinet::gpu {
namespace {

static_assert(kWideUnits == kWarp);

/// A warp takes a row of weights or of units, and each of its threads one lane.
struct BlockTeam {
  struct Lanes {
    template <class Visit>
    __device__ void operator()(const Visit& visit) const {
      visit(this_thread() % kWarp);
    }
  };

  template <class Body>
  __device__ static void each(int count, const Body& body) {
    EVINET_NO_UNROLL
    for (int index = this_thread(); index < count; index += kThreads) body(index);
    __syncthreads();
  }
  template <class Body>
  __device__ static void rows(int count, const Body& body) {
    EVINET_NO_UNROLL
    for (int index = this_thread() / kWarp; index < count; index += kThreads / kWarp) body(index, Lanes());
    __syncthreads();
  }
};

using BlockPass = TeamPass<float, BlockTeam>;

struct ChainSpace {
  float* tile;

  template <class Memory>
  EVINET_HOST_DEVICE ChainSpace(Memory& memory, Shape /*shape*/)
      : tile(memory.template take<float>(BlockPass::kTileSize)) {}
};

__global__ void __launch_bounds__(kThreads, kOneBlock) run_chains_kernel(const DeviceChain* chains, Run steps) {
  const DeviceChain own = chains[this_column()];
  BlockPass pass(own.chain, lay_out<ChainSpace>().tile, own.outputs);
  const int end = smaller(steps.first + steps.count, own.chain.leg.steps);
  for (int step = steps.first; step < end; ++step) take_step(BlockTeam(), own.chain, step, pass);
}

}  // namespace

void run_chains(cudaStream_t stream, const DeviceChain* chains, int count, Run steps) {
  launch_kernel(run_chains_kernel, dim3(count), kThreads, bytes_for<ChainSpace>({}), stream, chains, steps);
}

}  // namespace evinet::gpu
