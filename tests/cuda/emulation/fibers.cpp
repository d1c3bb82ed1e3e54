#include "fibers.hpp"

#include <sanitizer/asan_interface.h>
#include <sanitizer/tsan_interface.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <string_view>
#include <utility>

#include "platform.hpp"

// This file is compiled without instrumentation, so that a sanitizer sees the kernels and not the scheduler. It is told
// of each switch instead. A switch orders nothing: ThreadSanitizer finds threads ordered only by barriers and launches.
#pragma weak __tsan_create_fiber
#pragma weak __tsan_destroy_fiber
#pragma weak __tsan_get_current_fiber
#pragma weak __tsan_switch_to_fiber
#pragma weak __tsan_acquire
#pragma weak __tsan_release
#pragma weak __sanitizer_start_switch_fiber
#pragma weak __sanitizer_finish_switch_fiber
#pragma weak __asan_poison_memory_region
#pragma weak __asan_unpoison_memory_region

thread_local constinit uint3 threadIdx{};
thread_local constinit uint3 blockIdx{};
thread_local constinit uint3 gridDim{};

namespace evinet::emulation {
namespace {

constexpr std::size_t kStackBytes = 64 * 1024 + 192;  // Not a power of two, or all stacks would share cache sets.
constexpr int kNotWritten = 0xff;                     // NaN as a float or double, and -1 as an index.

constexpr int kWarp = 32;

const bool kWatchesThreads = &__tsan_create_fiber != nullptr;
const bool kWatchesAddresses = &__asan_poison_memory_region != nullptr;
const char* const kRemovedBarrier = std::getenv("EVINET_REMOVED_BARRIER");

bool is_removed(std::string_view file, int line) {
  const std::string_view place = kRemovedBarrier;
  const std::size_t colon = place.rfind(':');
  if (line != std::strtol(kRemovedBarrier + colon + 1, nullptr, 10) || !file.ends_with(place.substr(0, colon))) {
    return false;
  }
  static thread_local bool said = false;
  if (!std::exchange(said, true)) std::fputs("The removed barrier was reached.\n", stderr);
  return true;
}

[[noreturn]] void refuse(const char* reason) {
  std::fputs(reason, stderr);
  std::abort();
}

enum class Stop : std::uint8_t { end, barrier, tensor_product };

/// What a lane gives to a tensor product.
struct Operands {
  double upper;
  double lower;
  double right;
};

struct Context {
  void* resume_point[5] = {};   // NOLINT(*-avoid-c-arrays): as __builtin_setjmp takes it.
  ucontext_t* entry = nullptr;  // Set until the first switch to it.
  const void* stack = nullptr;
  std::size_t stack_bytes = 0;
  void* watcher = nullptr;  // ThreadSanitizer's fiber.
};

struct Fiber {
  Context context;
  ucontext_t entry;
  std::unique_ptr<char[]> stack{new char[kStackBytes]};  // NOLINT(*-avoid-c-arrays)
  int barriers = 0;
  int tensor_products = 0;
  Stop stop = Stop::end;
};

}  // namespace

struct Multiprocessor::State {
  Context scheduler;
  std::deque<Fiber> fibers;
  Fiber* running = nullptr;
  const std::function<void()>* thread = nullptr;
  bool backwards = false;
  // Addresses that stand for orderings. Barriers take turns with two, since one thread reaches the next barrier before
  // another has left the last.
  std::uint64_t block_start = 0;
  std::uint64_t block_end = 0;
  std::array<std::uint64_t, 2> barrier{};
  std::array<std::array<Operands, kWarp>, 2> operands{};  // Of the running warp. Products take turns likewise.
  TensorCores tensor_cores = TensorCores::sound;
  Products products;
  std::size_t shared_bytes = 0;
  alignas(16) std::array<char, kMostSharedBytes + 256> shared;
};

namespace {

thread_local Multiprocessor::State* current = nullptr;

void acquire(void* ordering) {
  if (kWatchesThreads) __tsan_acquire(ordering);
}

void release(void* ordering) {
  if (kWatchesThreads) __tsan_release(ordering);
}

/// swapcontext makes a system call at every switch, and sanitizers intercept longjmp. The built-ins do neither.
[[gnu::noinline]] void jump(Context& to) {
  if (to.entry != nullptr) setcontext(std::exchange(to.entry, nullptr));
  __builtin_longjmp(to.resume_point, 1);
}

void arrive(void* fake_stack, bool from_scheduler) {
  if (!kWatchesAddresses) return;
  Context& scheduler = current->scheduler;
  __sanitizer_finish_switch_fiber(fake_stack, from_scheduler ? &scheduler.stack : nullptr,
                                  from_scheduler ? &scheduler.stack_bytes : nullptr);
}

[[gnu::noinline]] void switch_context(Context& from, Context& to) {
  void* fake_stack = nullptr;
  if (kWatchesAddresses) __sanitizer_start_switch_fiber(&fake_stack, to.stack, to.stack_bytes);
  if (kWatchesThreads) __tsan_switch_to_fiber(to.watcher, __tsan_switch_to_fiber_no_sync);
  if (__builtin_setjmp(from.resume_point) == 0) jump(to);
  arrive(fake_stack, &from != &current->scheduler);
}

void stop_at(Stop stop) {
  Fiber& fiber = *current->running;
  fiber.stop = stop;
  switch_context(fiber.context, current->scheduler);
}

void fiber_main() {
  arrive(nullptr, true);
  Multiprocessor::State& state = *current;
  while (true) {
    acquire(&state.block_start);
    (*state.thread)();
    release(&state.block_end);
    stop_at(Stop::end);
  }
}

void prepare(Fiber& fiber) {
  getcontext(&fiber.entry);
  fiber.entry.uc_stack = {.ss_sp = fiber.stack.get(), .ss_size = kStackBytes};
  fiber.entry.uc_link = nullptr;
  makecontext(&fiber.entry, fiber_main, 0);
  fiber.context = {.entry = &fiber.entry, .stack = fiber.stack.get(), .stack_bytes = kStackBytes};
  if (kWatchesThreads) fiber.context.watcher = __tsan_create_fiber(0);
}

/// Runs a warp to its end or to its next barrier, and says which.
Stop run_warp(Multiprocessor::State& state, int first, int lanes) {
  Stop stop = Stop::tensor_product;
  while (stop == Stop::tensor_product) {
    for (int turn = 0; turn < lanes; ++turn) {
      threadIdx.x = first + (state.backwards ? lanes - 1 - turn : turn);
      state.running = &state.fibers[threadIdx.x];
      switch_context(state.scheduler, state.running->context);
      if (turn > 0 && state.running->stop != stop) refuse("Some lanes of a warp went on while others waited.\n");
      stop = state.running->stop;
    }
  }
  return stop;
}

void run_block(Multiprocessor::State& state, int threads, std::size_t shared_bytes) {
  gpu::mark_unused(state.shared.data(), shared_bytes);
  for (Fiber& fiber : state.fibers) fiber.barriers = fiber.tensor_products = 0;
  release(&state.block_start);
  const int warps = (threads + kWarp - 1) / kWarp;
  for (int ended = 0; ended < warps;) {
    if (ended > 0) refuse("Some warps of a block ended while others waited at a barrier.\n");
    for (int turn = 0; turn < warps; ++turn) {
      const int first = kWarp * (state.backwards ? warps - 1 - turn : turn);
      ended += run_warp(state, first, std::min(kWarp, threads - first)) == Stop::end ? 1 : 0;
    }
  }
  acquire(&state.block_end);
}

}  // namespace

Multiprocessor::Multiprocessor() : state_(std::make_unique<State>()) {}

Multiprocessor::~Multiprocessor() {
  for (Fiber& fiber : state_->fibers) {
    if (kWatchesThreads) __tsan_destroy_fiber(fiber.context.watcher);
  }
}

Products Multiprocessor::run(dim3 grid, int threads, std::size_t shared_bytes, TensorCores tensor_cores,
                             const std::function<void()>& thread) {
  State& state = *(current = state_.get());
  while (state.fibers.size() < threads) prepare(state.fibers.emplace_back());
  if (kWatchesThreads) state.scheduler.watcher = __tsan_get_current_fiber();
  state.thread = &thread;
  state.tensor_cores = tensor_cores;
  state.products = {};
  state.shared_bytes = shared_bytes;
  if (kWatchesAddresses) __asan_poison_memory_region(state.shared.data(), state.shared.size());
  state.backwards = !state.backwards;  // A kernel that relies on an order of threads or blocks gives wrong answers.
  gridDim = grid;
  const unsigned blocks = grid.x * grid.y;
  for (unsigned turn = 0; turn < blocks; ++turn) {
    const unsigned block = state.backwards ? blocks - 1 - turn : turn;
    blockIdx = {block % grid.x, block / grid.x, 0};
    run_block(state, threads, shared_bytes);
  }
  current = nullptr;
  return state.products;
}

}  // namespace evinet::emulation

void __syncthreads(const char* file, int line) {  // NOLINT(bugprone-reserved-identifier)
  using namespace evinet::emulation;
  if (kRemovedBarrier != nullptr && is_removed(file, line)) return;
  Multiprocessor::State& state = *current;
  Fiber& fiber = *state.running;
  void* ordering = &state.barrier[fiber.barriers++ % 2];
  release(ordering);
  stop_at(Stop::barrier);
  acquire(ordering);
}

namespace evinet::gpu {

void mark_unused(void* start, std::size_t bytes) {
  if (emulation::machine().idle) return;
  if (emulation::kWatchesAddresses) __asan_unpoison_memory_region(start, bytes);
  std::memset(start, emulation::kNotWritten, bytes);
  if (emulation::kWatchesAddresses) __asan_poison_memory_region(start, bytes);
}

void mark_used(void* start, std::size_t bytes) {
  if (const emulation::Multiprocessor::State* state = emulation::current) {
    const std::size_t offset =
        reinterpret_cast<std::uintptr_t>(start) - reinterpret_cast<std::uintptr_t>(&state->shared);
    if (offset < state->shared.size() && offset + bytes > state->shared_bytes) {
      emulation::refuse("A kernel took more shared memory than its launch asked for.\n");
    }
  }
  if (emulation::kWatchesAddresses) __asan_unpoison_memory_region(start, bytes);
}

char* shared_memory() { return emulation::current->shared.data(); }

void note_products(int count, std::size_t bytes) {
  emulation::Products& products = emulation::current->products;
  (bytes == sizeof(float) ? products.in_float : products.in_double) += count;
}

/// The lanes meet, but ThreadSanitizer is not told: on a GPU the instruction orders no access to memory.
void add_tensor_product(double (&sums)[4], double upper, double lower, double right) {  // NOLINT(*-avoid-c-arrays)
  using namespace emulation;
  Multiprocessor::State& state = *current;
  if (state.tensor_cores == TensorCores::absent) return;
  const unsigned lane = threadIdx.x % kWarp;
  std::array<Operands, kWarp>& given = state.operands[state.running->tensor_products++ % 2];
  given[lane] = {upper, lower, right};
  stop_at(Stop::tensor_product);
  for (unsigned entry = 0; entry < 4; ++entry) {
    const unsigned column = 2 * (lane % 4) + (state.tensor_cores == TensorCores::sound ? entry : entry + 1) % 2;
    for (unsigned inner = 0; inner < 4; ++inner) {
      const Operands& left = given[lane / 4 * 4 + inner];
      sums[entry] += (entry < 2 ? left.upper : left.lower) * given[4 * column + inner].right;
    }
  }
  state.products.on_tensor_cores += 16;
}

}  // namespace evinet::gpu
