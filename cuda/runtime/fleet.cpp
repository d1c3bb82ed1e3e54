#include "runtime/fleet.hpp"

#include <algorithm>
#include <atomic>
#include <limits>
#include <map>

#include "runtime/gpus.hpp"
#include "runtime/worker.hpp"

namespace evinet::gpu {
namespace {

constexpr int kQueues = 4;
/// Of the free memory. The rest is left to cuBLAS, cuSOLVER and other programs.
constexpr double kMemoryShare = 0.8;
/// Enough to fill any GPU, and well within what the batched library calls take.
constexpr int kMaxPieceJobs = 8192;

using Piece = std::vector<int>;

/// What one GPU gets of a batch.
struct Load {
  std::vector<Piece> pieces;
  std::vector<const DataView*> data;
};

/// Gives each GPU an equal part of every bucket, so that they finish together, and the same part in every run.
std::vector<Load> share_out(const std::vector<Ticket>& tickets, int device_count) {
  std::map<BucketKey, std::vector<const Ticket*>, std::greater<>> buckets;
  for (const Ticket& ticket : tickets) buckets[ticket.key].push_back(&ticket);

  std::vector<Load> loads(device_count);
  int turn = 0;
  for (const auto& [key, bucket] : buckets) {
    const int count = static_cast<int>(bucket.size());
    const int piece_size = std::min(ceil_div(count, device_count), kMaxPieceJobs);
    for (int start = 0; start < count; start += piece_size) {
      Load& load = loads[turn++ % device_count];
      Piece& piece = load.pieces.emplace_back();
      for (const Ticket* ticket : std::span(bucket).subspan(start, std::min(piece_size, count - start))) {
        piece.push_back(ticket->job);
        load.data.push_back(ticket->data);
      }
    }
  }
  return loads;
}

Capacity least_capacity(const std::vector<int>& numbers) {
  int shared_bytes = std::numeric_limits<int>::max();
  int multiprocessors = shared_bytes;
  for (const int number : numbers) {
    shared_bytes = std::min(shared_bytes, attribute(number, cudaDevAttrMaxSharedMemoryPerBlockOptin));
    multiprocessors = std::min(multiprocessors, attribute(number, cudaDevAttrMultiProcessorCount));
  }
  return {static_cast<std::size_t>(shared_bytes), multiprocessors};
}

}  // namespace

/// A GPU, with a thread for each queue. The first thread also does whatever concerns them all.
class Fleet::Device {
 public:
  Device(int number, const CudaSettings& settings, Capacity capacity)
      : number_(number), settings_(settings), capacity_(capacity), workers_(settings.time_stage ? 1 : kQueues) {}
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  ~Device() {
    const auto free_all = [this] {
      queues_.clear();
      residents_.clear();
    };
    workers_.front().start(free_all).wait();
  }

  std::future<void> start() {
    return workers_.front().start([this] {
      make_current();
      add_queues(1);
      try_a_kernel(queues_.front()->stream());
      queues_.front()->wait();
    });
  }

  /// Both arguments must outlive the task.
  std::future<void> start(const Load& load, const Work& work) {
    return workers_.front().start([&, this] { run(load, work); });
  }

 private:
  void make_current() const { check(cudaSetDevice(number_), "cudaSetDevice"); }
  [[nodiscard]] Site site(std::size_t queue) const { return {*queues_[queue], residents_, capacity_}; }

  void run(const Load& load, const Work& work) {
    const std::size_t queue_count = std::min(workers_.size(), load.pieces.size());
    try {
      prepare(load, queue_count);
    } catch (const OutOfDeviceMemory&) {
      release_queues();
      residents_.clear();
      prepare(load, queue_count);
    }

    std::atomic<std::size_t> next = 0;
    std::vector<Piece> crowded_out(queue_count);
    const auto take_pieces = [&](std::size_t queue) {
      try {
        if (queue > 0) make_current();
        for (std::size_t piece = next++; piece < load.pieces.size(); piece = next++) {
          run_in_halves(site(queue), load.pieces[piece], work, crowded_out[queue]);
        }
      } catch (...) {
        next = load.pieces.size();
        throw;
      }
    };
    std::packaged_task<void(std::size_t)> own(take_pieces);
    std::vector<std::future<void>> tasks;
    tasks.reserve(queue_count);
    tasks.push_back(own.get_future());
    for (std::size_t queue = 1; queue < queue_count; ++queue) {
      tasks.push_back(workers_[queue].start([&, queue] { take_pieces(queue); }));
    }
    own(0);
    finish_all(std::move(tasks));

    for (const Piece& jobs : crowded_out) {
      for (const int& job : jobs) {
        release_queues();
        work(site(0), {&job, 1});
      }
    }
  }

  /// Jobs that find no memory even alone are put in `crowded_out`, to be tried when the other queues have ended.
  void run_in_halves(Site site, std::span<const int> jobs, const Work& work, Piece& crowded_out) {
    try {
      return work(site, jobs);
    } catch (const OutOfDeviceMemory&) {
      allowances_stale_ = true;
      if (jobs.size() == 1) return crowded_out.push_back(jobs.front());
    }
    run_in_halves(site, jobs.first(jobs.size() / 2), work, crowded_out);
    run_in_halves(site, jobs.subspan(jobs.size() / 2), work, crowded_out);
  }

  void add_queues(std::size_t count) {
    while (queues_.size() < count) {
      queues_.push_back(std::make_unique<Queue>(settings_.time_stage));
      allowances_stale_ = true;
    }
  }

  void release_queues() {
    for (const auto& queue : queues_) queue->release();
  }

  /// Uploads the data, and shares the remaining memory among the queues if there is reason to think that it has
  /// changed.
  void prepare(const Load& load, std::size_t queue_count) {
    add_queues(queue_count);
    if (residents_.drop_dead()) allowances_stale_ = true;
    for (const DataView* data : load.data) {
      if (residents_.add(*queues_.front(), *data)) allowances_stale_ = true;
    }
    if (!allowances_stale_) return;
    std::size_t available = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&available, &total), "cudaMemGetInfo");
    for (const auto& queue : queues_) available += queue->held();
    const auto budget = static_cast<std::size_t>(kMemoryShare * static_cast<double>(available));
    const std::size_t share = std::min(budget, settings_.memory_limit.value_or(budget)) / workers_.size();
    for (const auto& queue : queues_) queue->set_allowance(share);
    allowances_stale_ = false;
  }

  int number_;
  CudaSettings settings_;
  Capacity capacity_;
  Residents residents_;
  std::vector<std::unique_ptr<Queue>> queues_;
  std::atomic<bool> allowances_stale_ = true;
  std::vector<Worker> workers_;
};

Fleet::Fleet(const CudaSettings& settings) : capacity_(least_capacity(settings.devices)) {
  std::vector<std::future<void>> tasks;
  tasks.reserve(settings.devices.size());
  for (const int number : settings.devices) devices_.push_back(std::make_unique<Device>(number, settings, capacity_));
  for (const auto& device : devices_) tasks.push_back(device->start());
  finish_all(std::move(tasks));
}

Fleet::~Fleet() = default;

void Fleet::run(const std::vector<Ticket>& tickets, const Work& work) {
  const std::vector<Load> loads = share_out(tickets, static_cast<int>(devices_.size()));
  std::vector<std::future<void>> tasks;
  for (std::size_t device = 0; device < devices_.size(); ++device) {
    if (!loads[device].pieces.empty()) tasks.push_back(devices_[device]->start(loads[device], work));
  }
  finish_all(std::move(tasks));
}

}  // namespace evinet::gpu
