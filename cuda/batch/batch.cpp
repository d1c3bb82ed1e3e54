#include "batch/batch.hpp"

#include <algorithm>
#include <limits>

#include "backend/host/laplace.hpp"
#include "network/topology.hpp"

namespace evinet::gpu {
namespace {

static_assert(2 * kMaxNetworkWeights < std::numeric_limits<std::int16_t>::max(), "a Link must hold any unit or weight");

/// P. Coarser steps would waste arithmetic on padding, and finer ones would leave buckets too small to fill a GPU.
int padded_size(const Network& network) {
  const auto held = std::count(network.groups.begin(), network.groups.end(), kHeld);
  const int links = std::max(static_cast<int>(network.topology.weight_count() - held), 1);
  return round_up(links, links <= 256 ? 16 : 64);
}

int tile_count(const DataView& data) { return std::max(ceil_div(data.rows, kThreads), 1); }

Shape shape_of(const Topology& topology) {
  return {topology.weight_count(), topology.unit_count(), topology.unit_count() - topology.inputs()};
}

Wiring wiring_of(const Topology& topology) {
  Wiring wiring{.topology = topology};
  for (int to = 1; to < topology.count; ++to) {
    wiring.first_unit[to] = static_cast<std::int16_t>(topology.first_unit(to));
    for (int from = 0; from <= to; ++from) {
      wiring.matrix_start[from][to] = static_cast<std::int16_t>(topology.matrix_start(from, to));
    }
  }
  return wiring;
}

void append_links(const Network& network, std::vector<Link>& links) {
  const Wiring wiring = wiring_of(network.topology);
  const int constant = network.topology.unit_count();
  for_each_weight(network.topology, [&](const WeightPlace& place) {
    if (network.held(place.index)) return;
    const int from = place.is_bias() ? constant : wiring.first_unit[place.from_layer] + place.from_unit;
    const int to = wiring.first_unit[place.to_layer] + place.to_unit - network.topology.inputs();
    links.push_back({static_cast<std::int16_t>(place.index), static_cast<std::int16_t>(from),
                     static_cast<std::int16_t>(to), network.group(place.index)});
  });
}

/// Blocks for each job: enough in all to fill a GPU, as far as there are columns and their scratch stays modest.
int stripes_for_hessian(std::size_t jobs, int size, Shape largest) {
  constexpr std::size_t kBlocksWanted = 1024;
  constexpr std::size_t kScratchForAJob = std::size_t{256} << 20U;
  const std::size_t affordable = kScratchForAJob / (room_for<HessianSpace>(largest, nullptr).scratch_bytes + 1);
  return static_cast<int>(std::clamp<std::size_t>(std::min(kBlocksWanted / jobs, affordable), 4, size));
}

template <class T>
std::vector<T*> spaced_pointers(T* first, std::size_t stride, std::size_t count) {
  std::vector<T*> pointers(count);
  for (std::size_t slot = 0; slot < count; ++slot) pointers[slot] = first + slot * stride;
  return pointers;
}

}  // namespace

std::uint64_t bucket_key(const Network& network, const DataView& data, std::initializer_list<bool> flags) {
  std::uint64_t key = padded_size(network);
  key = key << 25U | tile_count(data);
  key = key << 13U | network.topology.outputs();
  for (const bool flag : flags) key = key << 1U | (flag ? 1U : 0U);
  return key;
}

Batch::Batch(Site site, std::span<const BatchJob> jobs, Uses uses, Arithmetic first_arithmetic)
    : lane_(site.lane),
      count_(jobs.size()),
      size_(padded_size(*jobs.front().network)),
      tiles_(tile_count(*jobs.front().data)),
      outputs_(jobs.front().network->topology.outputs()),
      starts_(1) {
  for (const BatchJob& job : jobs) {
    const Shape shape = shape_of(job.network->topology);
    largest_ = {std::max(largest_.weights, shape.weights), std::max(largest_.units, shape.units),
                std::max(largest_.computed_units, shape.computed_units)};
    append_links(*job.network, links_);
    starts_.push_back({starts_.back().weights + shape.weights, links_.size(),
                       starts_.back().groups + job.network->precisions.size()});
  }
  hessian_stripes_ = stripes_for_hessian(count_, size_, largest_);
  lane_.allocate(count_, [&](Carver& carver) { lay_out(carver, uses); });
  upload_jobs(site.residents, jobs, first_arithmetic);
  if (uses.curvature) {
    upload_pointers();
    // The first review of a job's stiffness may come before its first curvature.
    check(cudaMemsetAsync(curvatures_, 0, count_ * area() * sizeof(double), lane_.stream()), "cudaMemsetAsync");
  }
}

void Batch::lay_out(Carver& carver, Uses uses) {
  const Starts& totals = starts_.back();
  jobs_ = carver.take<Job>(count_);
  device_links_ = carver.take<Link>(totals.links);
  precisions_ = carver.take<Precision>(totals.groups);
  weights_ = carver.take<double>(totals.weights);
  for (double** array : {&gradients_, &old_gradients_, &directions_, &shares_})
    *array = carver.take<double>(totals.links);
  chosen_ = carver.take<int>(count_);
  selection_memory_ = carver.take<char>(selection_bytes(static_cast<int>(count_)));

  std::size_t scratch = chunk() * room_for<PassSpace<double>>(largest_, nullptr).scratch_bytes;
  if (uses.hessian)
    scratch = std::max(scratch, hessian_stripes_ * room_for<HessianSpace>(largest_, nullptr).scratch_bytes);
  scratch_ = carver.take<char>(count_ * scratch);

  const std::size_t rows = count_ * chunk() * kThreads;
  if (uses.curvature) lay_out_systems(carver);
  if (uses.curvature || uses.tangents) arrays_.inverses = carver.take<double>(count_ * area());
  if (uses.jacobian || uses.tangents) arrays_.jacobians = carver.take<double>(rows * size_);
  if (uses.tangents) arrays_.tangents = carver.take<double>(rows * size_);
  if (uses.tangents || uses.unit_columns > 0)
    arrays_.row_values = carver.take<double>(rows * std::max(uses.unit_columns, 1));
}

void Batch::lay_out_systems(Carver& carver) {
  curvatures_ = carver.take<double>(count_ * area());
  arrays_.doubles = {carver.take<double>(count_ * area()), carver.take<double>(count_ * size_),
                     carver.take<double*>(count_), carver.take<double*>(count_)};
  arrays_.floats = {reinterpret_cast<float*>(arrays_.doubles.matrices),
                    reinterpret_cast<float*>(arrays_.doubles.vectors), carver.take<float*>(count_),
                    carver.take<float*>(count_)};
  arrays_.inverse_pointers = carver.take<double*>(count_);
  arrays_.info = carver.take<int>(count_);
  arrays_.solve_info = carver.take<int>(1);
}

void Batch::upload_pointers() const {
  const auto upload = [&](const auto& systems) {
    lane_.upload(systems.matrix_pointers, spaced_pointers(systems.matrices, area(), count_));
    lane_.upload(systems.vector_pointers, spaced_pointers(systems.vectors, size_, count_));
  };
  upload(arrays_.floats);
  upload(arrays_.doubles);
  lane_.upload(arrays_.inverse_pointers, spaced_pointers(arrays_.inverses, area(), count_));
}

void Batch::upload_jobs(const Residents& residents, std::span<const BatchJob> jobs, Arithmetic first_arithmetic) const {
  std::vector<Job> tables;
  std::vector<double> weights;
  std::vector<Precision> precisions;
  for (int index = 0; index < count_; ++index) {
    const BatchJob& job = jobs[index];
    const Network& network = *job.network;
    const Starts& start = starts_[index];
    Job table{.wiring = wiring_of(network.topology),
              .shape = shape_of(network.topology),
              .data = residents.find(*job.data),
              .schedule = job.schedule,
              .updates = host::updates_precisions(network, job.schedule, job.data->likelihood),
              .end_step = job.progress.steps + job.budget,
              .target_values = host::target_values(*job.data, network.topology),
              .link_count = static_cast<int>(links(index).size()),
              .group_count = static_cast<int>(network.precisions.size()),
              .links = device_links_ + start.links,
              .weights = weights_ + start.weights,
              .precisions = precisions_ + start.groups,
              .gradient = gradients_ + start.links,
              .old_gradient = old_gradients_ + start.links,
              .direction = directions_ + start.links,
              .shares = shares_ + start.links,
              .curvature = curvatures_ != nullptr ? curvatures_ + index * area() : nullptr,
              .beta = network.beta,
              .course = {.progress = job.progress, .required = first_arithmetic}};
    begin_step(table, table.course);
    tables.push_back(table);
    weights.insert(weights.end(), network.weights.begin(), network.weights.end());
    precisions.insert(precisions.end(), network.precisions.begin(), network.precisions.end());
  }
  lane_.upload(jobs_, tables);
  lane_.upload(device_links_, links_);
  lane_.upload(weights_, weights);
  lane_.upload(precisions_, precisions);
}

Launch Batch::choose(Need need) {
  const int count = choose_jobs(lane_.stream(), jobs_, static_cast<int>(count_), need, chosen_, selection_memory_);
  return {lane_.stream(), {jobs_, chosen_, count, size_}, largest_, scratch_};
}

std::vector<Job> Batch::download_jobs() const { return lane_.download(jobs_, count_); }

std::vector<double> Batch::download_curvatures() const { return lane_.download(curvatures_, count_ * area()); }

std::vector<std::vector<double>> Batch::spread(const double* by_link) const {
  const std::vector<double> values = lane_.download(by_link, links_.size());
  std::vector<std::vector<double>> result(count_);
  for (int job = 0; job < count_; ++job) {
    result[job].resize(starts_[job + 1].weights - starts_[job].weights);
    for (std::size_t link = starts_[job].links; link < starts_[job + 1].links; ++link) {
      result[job][links_[link].weight] = values[link];
    }
  }
  return result;
}

void Batch::download_networks(std::span<Network> networks) const {
  const std::vector<double> weights = lane_.download(weights_, starts_.back().weights);
  const std::vector<Precision> precisions = lane_.download(precisions_, starts_.back().groups);
  for (int job = 0; job < count_; ++job) {
    Network& network = networks[job];
    std::copy_n(weights.data() + starts_[job].weights, network.weights.size(), network.weights.begin());
    std::copy_n(precisions.data() + starts_[job].groups, network.precisions.size(), network.precisions.begin());
  }
}

}  // namespace evinet::gpu
