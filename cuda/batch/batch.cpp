#include "batch/batch.hpp"

#include <algorithm>
#include <limits>
#include <new>
#include <numeric>

#include "backend/host/trainer.hpp"
#include "network/topology.hpp"

namespace evinet::gpu {
namespace {

static_assert(2 * kMaxNetworkWeights < std::numeric_limits<std::int16_t>::max(), "a Link must hold any unit or weight");

/// Global scratch for each block of a kernel that lays out a `Space`.
template <class Space>
std::size_t scratch_for(const Launch& launch) {
  const std::size_t bytes = bytes_for<Space>(launch.largest);
  return bytes > launch.capacity.shared_bytes ? bytes : 0;
}

/// Blocks for each job: enough in all to fill the GPU several times, as far as their scratch stays modest.
int blocks_for_each(const Launch& launch, std::size_t scratch_bytes, int most) {
  constexpr int kBlocksForAMultiprocessor = 8;
  constexpr std::size_t kScratchForAJob = std::size_t{256} << 20U;
  const int wanted = ceil_div(kBlocksForAMultiprocessor * launch.capacity.multiprocessors, launch.chosen.count);
  return std::clamp(std::min(wanted, static_cast<int>(kScratchForAJob / (scratch_bytes + 1))), 1, most);
}

}  // namespace

void Batch::Totals::add(const BatchJob& job) {
  weights += job.shape.weights;
  grouped_weights += job.network->groups.size();
  groups += job.network->precisions.size();
  links += job.shape.links;
  curvatures += square<std::size_t>(job.shape.order());
}

Batch::Batch(Site site, std::span<const BatchJob> jobs, const Route& route, Uses uses)
    : queue_(site.queue),
      route_(route),
      count_(jobs.size()),
      launch_{.stream = queue_.stream(),
              .capacity = site.capacity,
              .chosen = {.count = static_cast<int>(count_), .size = route.padded_size(uses.padding())},
              .outputs = jobs.front().network->topology.outputs(),
              .tiles = route.tiles()} {
  Shape& largest = launch_.largest;
  for (const BatchJob& job : jobs) {
    largest = {std::max(largest.weights, job.shape.weights), std::max(largest.links, job.shape.links),
               std::max(largest.units, job.shape.units), std::max(largest.computed_units, job.shape.computed_units)};
    totals_.add(job);
  }
  hessian_stripes_ = blocks_for_each(launch_, scratch_for<HessianSpace>(launch_), largest.order());
  chunks_for_each_ = blocks_for_each(launch_, scratch_for<PassSpace<double>>(launch_), chunk_count());
  const bool gram = route.fused({Need::gauss_newton, Arithmetic::single}) && uses.curvature;
  record_ = 1 + largest.order() + (gram ? square<std::int64_t>(largest.order()) : 0);

  queue_.allocate(count_, [&](Carver& carver) {
    lay_out_mirrored(carver, uses);
    lay_out_working(carver, uses);
  });
  std::iota(queue_.mirror(first_choice_), queue_.mirror(first_choice_) + count_, 0);
  launch_.chosen.indices = first_choice_;
  if (uses.systems) pack_pointers();
  pack_jobs(site.residents, jobs);
  queue_.stage("upload", [&] { queue_.send(first_choice_, gradients_); });
  queue_.stage("set up", [&] { set_up_jobs(launch_); });
}

/// What goes up lies from first_choice_ to gradients_, and what comes down from the jobs on.
void Batch::lay_out_mirrored(Carver& carver, Uses uses) {
  chosen_ = carver.take<int>(count_);
  requests_ = carver.take<Request>(count_);
  first_choice_ = carver.take<int>(count_);
  if (uses.systems) {
    arrays_.floats.matrix_pointers = carver.take<float*>(count_);
    arrays_.floats.vector_pointers = carver.take<float*>(count_);
    arrays_.doubles.matrix_pointers = carver.take<double*>(count_);
    arrays_.doubles.vector_pointers = carver.take<double*>(count_);
    arrays_.inverse_pointers = carver.take<double*>(count_);
  }
  groups_ = carver.take<Group>(totals_.grouped_weights);
  launch_.chosen.jobs = carver.take<Job>(count_);
  precisions_ = carver.take<Precision>(totals_.groups);
  weights_ = carver.take<double>(totals_.weights);
  gradients_ = carver.take<double>(totals_.links);
  shares_ = carver.take<double>(totals_.links);
  carver.end_mirror();
}

void Batch::lay_out_working(Carver& carver, Uses uses) {
  trial_weights_ = carver.take<double>(totals_.weights);
  links_ = carver.take<Link>(totals_.links);
  old_gradients_ = carver.take<double>(totals_.links);
  directions_ = carver.take<double>(totals_.links);
  if (uses.curvature) curvatures_ = carver.take<double>(totals_.curvatures);
  if (chunk_count() > 1) partials_ = carver.take<double>(count_ * chunks_for_each_ * record_);

  const bool writes_rows = uses.jacobian || uses.tangents || uses.unit_columns > 0;
  const int passes = std::max(chunks_for_each_, writes_rows ? slabs_at_once() : 1);
  const std::size_t for_hessian = uses.hessian ? hessian_stripes_ * scratch_for<HessianSpace>(launch_) : 0;
  launch_.scratch = carver.take<char>(count_ * std::max(passes * scratch_for<PassSpace<double>>(launch_), for_hessian));

  if (uses.systems) {
    arrays_.doubles.matrices = carver.take<double>(count_ * area());
    arrays_.doubles.vectors = carver.take<double>(count_ * size());
    arrays_.floats.matrices = reinterpret_cast<float*>(arrays_.doubles.matrices);
    arrays_.floats.vectors = reinterpret_cast<float*>(arrays_.doubles.vectors);
    arrays_.info = carver.take<int>(count_);
    arrays_.solve_info = carver.take<int>(1);
  }
  const std::size_t rows = count_ * slabs_at_once() * kThreads;
  if (uses.padding()) arrays_.inverses = carver.take<double>(count_ * area());
  if (uses.jacobian || uses.tangents) arrays_.jacobians = carver.take<double>(rows * size());
  if (uses.tangents) arrays_.tangents = carver.take<double>(rows * size());
  if (uses.tangents || uses.unit_columns > 0) {
    arrays_.row_values = carver.take<double>(rows * std::max(uses.unit_columns, 1));
  }
}

void Batch::pack_pointers() const {
  const auto pack = [&](auto* pointers, auto* first, std::size_t stride) {
    for (std::size_t slot = 0; slot < count_; ++slot) queue_.mirror(pointers)[slot] = first + slot * stride;
  };
  pack(arrays_.floats.matrix_pointers, arrays_.floats.matrices, area());
  pack(arrays_.floats.vector_pointers, arrays_.floats.vectors, size());
  pack(arrays_.doubles.matrix_pointers, arrays_.doubles.matrices, area());
  pack(arrays_.doubles.vector_pointers, arrays_.doubles.vectors, size());
  pack(arrays_.inverse_pointers, arrays_.inverses, area());
}

void Batch::pack_jobs(const Residents& residents, std::span<const BatchJob> jobs) const {
  Job* table = queue_.mirror(launch_.chosen.jobs);
  Totals start;
  for (const BatchJob& job : jobs) {
    const Network& network = *job.network;
    Job& packed = *new (table++) Job{.topology = network.topology,
                                     .shape = job.shape,
                                     .data = residents.find(*job.data),
                                     .schedule = {.curvature = job.curvature},
                                     .target_values = host::target_values(*job.data, network.topology),
                                     .group_count = static_cast<int>(network.precisions.size()),
                                     .draws_weights = network.weights.empty(),
                                     .beta = network.beta,
                                     .groups = network.groups.empty() ? nullptr : groups_ + start.grouped_weights,
                                     .weights = weights_ + start.weights,
                                     .trial_weights = trial_weights_ + start.weights,
                                     .precisions = precisions_ + start.groups,
                                     .links = links_ + start.links,
                                     .gradient = gradients_ + start.links,
                                     .shares = shares_ + start.links,
                                     .old_gradient = old_gradients_ + start.links,
                                     .direction = directions_ + start.links,
                                     .curvature = curvatures_ != nullptr ? curvatures_ + start.curvatures : nullptr};
    if (job.training != nullptr) {
      packed.schedule = job.training->schedule;
      packed.seed = job.training->seed;
      packed.input_scale = job.training->input_scale;
      packed.course = host::begin_course(*job.training);
      packed.course.float_allowed = route_.variant().float_passes;
    }
    std::ranges::copy(network.weights, queue_.mirror(packed.weights));
    std::ranges::copy(network.precisions, queue_.mirror(packed.precisions));
    std::ranges::copy(network.groups, queue_.mirror(groups_ + start.grouped_weights));
    start.add(job);
  }
}

Launch Batch::choose(std::span<const int> jobs) {
  std::ranges::copy(jobs, queue_.mirror(chosen_));
  queue_.stage("upload", [&] { queue_.send(chosen_, chosen_ + jobs.size()); });
  Launch launch = launch_;
  launch.chosen.indices = chosen_;
  launch.chosen.count = static_cast<int>(jobs.size());
  return launch;
}

std::span<const Request> Batch::fetch_requests() {
  queue_.stage("download", [&] { queue_.fetch(requests_, requests_ + count_); });
  queue_.wait();
  return {queue_.mirror(requests_), count_};
}

std::span<const Job> Batch::fetch_jobs(bool with_links) {
  queue_.stage("download",
               [&] { queue_.fetch(launch_.chosen.jobs, with_links ? shares_ + totals_.links : gradients_); });
  queue_.wait();
  return {queue_.mirror(launch_.chosen.jobs), count_};
}

std::vector<double> Batch::download_curvatures() const { return queue_.download(curvatures_, totals_.curvatures); }

}  // namespace evinet::gpu
