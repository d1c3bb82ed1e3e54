#include "runtime/fleet.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <numeric>
#include <thread>

#include "kernels/launch.hpp"

namespace evinet::gpu {
namespace {

constexpr int kLanes = 4;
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

/// Calls `body(k)` for each k below `count`, each on a new thread. Rethrows the first failure once all have ended.
template <class Body>
void on_new_threads(std::size_t count, const Body& body) {
  std::vector<std::exception_ptr> failures(count);
  {
    std::vector<std::jthread> threads;
    threads.reserve(count);
    for (std::size_t k = 0; k < count; ++k) {
      threads.emplace_back([&, k] {
        try {
          body(k);
        } catch (...) {
          failures[k] = std::current_exception();
        }
      });
    }
  }
  for (const auto& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

/// Gives each GPU an equal part of every bucket, so that they finish together, and the same part in every run.
std::vector<Load> share_out(const std::vector<Ticket>& tickets, int device_count) {
  const int count = static_cast<int>(tickets.size());
  std::vector<std::uint64_t> keys(count);
  std::vector<int> order(count);
  std::transform(tickets.begin(), tickets.end(), keys.begin(), [](const Ticket& ticket) { return ~ticket.key; });
  std::iota(order.begin(), order.end(), 0);
  sort_by_key(keys.data(), order.data(), count);

  std::vector<Load> loads(device_count);
  int turn = 0;
  for (int first = 0, end = 0; first < count; first = end) {
    while (end < count && keys[end] == keys[first]) ++end;
    const int piece_size = std::min(ceil_div(end - first, device_count), kMaxPieceJobs);
    for (int start = first; start < end; start += piece_size) {
      Load& load = loads[turn++ % device_count];
      Piece& piece = load.pieces.emplace_back();
      for (int place = start; place < std::min(start + piece_size, end); ++place) {
        piece.push_back(tickets[order[place]].job);
        load.data.push_back(tickets[order[place]].data);
      }
    }
  }
  return loads;
}

}  // namespace

class Fleet::Device {
 public:
  Device(int number, std::optional<std::size_t> memory_limit) : number_(number), memory_limit_(memory_limit) {
    make_current();
    add_lanes(1);
    try_a_kernel(*lanes_.front());
  }

  void make_current() const { check(cudaSetDevice(number_), "cudaSetDevice"); }
  [[nodiscard]] int number() const { return number_; }

  void run(const Load& load, const Work& work) {
    if (load.pieces.empty()) return;
    const std::size_t lane_count = std::min<std::size_t>(kLanes, load.pieces.size());
    make_current();
    try {
      prepare(load, lane_count);
    } catch (const OutOfDeviceMemory&) {
      release_lanes();
      residents_.clear();
      prepare(load, lane_count);
    }

    std::atomic<std::size_t> next = 0;
    std::vector<Piece> crowded_out(lane_count);
    on_new_threads(lane_count, [&](std::size_t lane) {
      try {
        make_current();
        for (std::size_t piece = next++; piece < load.pieces.size(); piece = next++) {
          run_in_halves({*lanes_[lane], residents_}, load.pieces[piece], work, crowded_out[lane]);
        }
      } catch (...) {
        next = load.pieces.size();
        throw;
      }
    });
    for (const Piece& jobs : crowded_out) {
      for (const int& job : jobs) {
        release_lanes();
        work({*lanes_.front(), residents_}, {&job, 1});
      }
    }
  }

 private:
  static void try_a_kernel(Lane& lane) {
    Job* job = nullptr;
    int* index = nullptr;
    char* temporary = nullptr;
    lane.allocate(1, [&](Carver& carver) {
      job = carver.take<Job>(1);
      index = carver.take<int>(1);
      temporary = carver.take<char>(selection_bytes(1));
    });
    lane.upload(job, std::vector<Job>(1));
    if (choose_jobs(lane.stream(), job, 1, Need::anything, index, temporary) != 1) fail("a trial", "a wrong answer");
  }

  /// Jobs that find no memory even alone are put in `crowded_out`, to be tried when the other lanes have ended.
  static void run_in_halves(Site site, std::span<const int> jobs, const Work& work, Piece& crowded_out) {
    try {
      return work(site, jobs);
    } catch (const OutOfDeviceMemory&) {
      if (jobs.size() == 1) return crowded_out.push_back(jobs.front());
    }
    run_in_halves(site, jobs.first(jobs.size() / 2), work, crowded_out);
    run_in_halves(site, jobs.subspan(jobs.size() / 2), work, crowded_out);
  }

  void add_lanes(std::size_t count) {
    while (lanes_.size() < count) lanes_.push_back(std::make_unique<Lane>());
  }

  void release_lanes() {
    for (const auto& lane : lanes_) lane->release();
  }

  /// Uploads the data, and shares the remaining memory among the lanes.
  void prepare(const Load& load, std::size_t lane_count) {
    add_lanes(lane_count);
    residents_.drop_dead();
    for (const DataView* data : load.data) residents_.add(*lanes_.front(), *data);
    std::size_t available = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&available, &total), "cudaMemGetInfo");
    for (const auto& lane : lanes_) available += lane->held();
    const auto budget = static_cast<std::size_t>(kMemoryShare * static_cast<double>(available));
    for (const auto& lane : lanes_) lane->set_allowance(std::min(budget, memory_limit_.value_or(budget)) / kLanes);
  }

  int number_;
  std::optional<std::size_t> memory_limit_;
  Residents residents_;
  std::vector<std::unique_ptr<Lane>> lanes_;
};

Fleet::Fleet(const std::vector<int>& numbers, std::optional<std::size_t> memory_limit) : devices_(numbers.size()) {
  try {
    on_new_threads(numbers.size(),
                   [&](std::size_t k) { devices_[k] = std::make_unique<Device>(numbers[k], memory_limit); });
  } catch (...) {
    shut_down();
    throw;
  }
}

Fleet::~Fleet() { shut_down(); }

void Fleet::shut_down() noexcept {
  on_new_threads(devices_.size(), [&](std::size_t k) {
    if (devices_[k]) released(cudaSetDevice(devices_[k]->number()));
    devices_[k].reset();
  });
}

void Fleet::run(const std::vector<Ticket>& tickets, const Work& work) {
  const std::vector<Load> loads = share_out(tickets, static_cast<int>(devices_.size()));
  on_new_threads(devices_.size(), [&](std::size_t k) { devices_[k]->run(loads[k], work); });
}

}  // namespace evinet::gpu
