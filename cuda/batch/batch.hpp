#pragma once
#include <initializer_list>
#include <span>
#include <vector>

#include "backend/backend.hpp"
#include "kernels/launch.hpp"
#include "runtime/fleet.hpp"

namespace evinet::gpu {

/// What a batch takes of a job. The network and the view must outlive the batch.
struct BatchJob {
  const Network* network;
  const DataView* data;
  Schedule schedule;
  TrainProgress progress;
  int budget = 0;
};

/// Networks can share a batch if they have the same key. It holds their padded size, tiles and outputs, the largest
/// first, and up to 14 `flags` for whatever else must be equal.
[[nodiscard]] std::uint64_t bucket_key(const Network& network, const DataView& data, std::initializer_list<bool> flags);

/// What a batch needs memory for.
struct Uses {
  bool curvature = false;  ///< And factorisations.
  bool jacobian = false;
  bool hessian = false;
  bool tangents = false;
  int unit_columns = 0;  ///< For write_units.
};

/// One precision's view of the arrays that the factorisations work in. Both precisions use the same memory.
template <class T>
struct Systems {
  T* matrices = nullptr;  ///< P by P for each slot.
  T* vectors = nullptr;   ///< P for each slot.
  T** matrix_pointers = nullptr;
  T** vector_pointers = nullptr;
};

/// Jobs of one bucket, in a lane's memory.
class Batch {
 public:
  /// Indexed by slot; see Chosen.
  struct Arrays {
    Systems<float> floats;
    Systems<double> doubles;
    double* inverses = nullptr;  ///< P by P.
    double** inverse_pointers = nullptr;
    double* jacobians = nullptr;   ///< A chunk's rows by P.
    double* tangents = nullptr;    ///< A chunk's rows by P.
    double* row_values = nullptr;  ///< A chunk's rows by Uses::unit_columns, or by 1.
    int* info = nullptr;
    int* solve_info = nullptr;  ///< Just one.
  };

  /// Uploads the jobs. Throws OutOfDeviceMemory if they do not fit.
  Batch(Site site, std::span<const BatchJob> jobs, Uses uses, Arithmetic first_arithmetic);

  /// The jobs that have `need` now. It waits for the stream, and replaces the previous choice.
  [[nodiscard]] Launch choose(Need need);

  [[nodiscard]] Lane& lane() const { return lane_; }
  [[nodiscard]] const Arrays& arrays() const { return arrays_; }
  template <class T>
  [[nodiscard]] const Systems<T>& systems() const {
    if constexpr (std::is_same_v<T, float>) {
      return arrays_.floats;
    } else {
      return arrays_.doubles;
    }
  }

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] std::int64_t area() const { return std::int64_t{size_} * size_; }
  [[nodiscard]] int tiles() const { return tiles_; }
  [[nodiscard]] int slabs() const { return tiles_ * outputs_; }
  /// Slabs, or tiles, that are worked on at once. The Jacobian is never stored whole.
  [[nodiscard]] int chunk() const { return std::min(slabs(), kChunkSlabs); }
  [[nodiscard]] int hessian_stripes() const { return hessian_stripes_; }
  [[nodiscard]] Shape largest() const { return largest_; }
  [[nodiscard]] std::span<const Link> links(int job) const {
    return std::span(links_).subspan(starts_[job].links, starts_[job + 1].links - starts_[job].links);
  }

  /// Each of these has all jobs, in their order.
  [[nodiscard]] std::vector<Job> download_jobs() const;
  [[nodiscard]] std::vector<double> download_curvatures() const;
  /// Spread over all weights, with zeros for the held ones.
  [[nodiscard]] std::vector<std::vector<double>> download_gradients() const { return spread(gradients_); }
  [[nodiscard]] std::vector<std::vector<double>> download_shares() const { return spread(shares_); }
  /// Overwrites the weights and precisions of the jobs' `networks`.
  void download_networks(std::span<Network> networks) const;

 private:
  static constexpr int kChunkSlabs = 32;

  /// Where a job starts in the arrays that hold all jobs end to end.
  struct Starts {
    std::size_t weights = 0;
    std::size_t links = 0;
    std::size_t groups = 0;
  };

  void lay_out(Carver& carver, Uses uses);
  void lay_out_systems(Carver& carver);
  void upload_pointers() const;
  void upload_jobs(const Residents& residents, std::span<const BatchJob> jobs, Arithmetic first_arithmetic) const;
  [[nodiscard]] std::vector<std::vector<double>> spread(const double* by_link) const;

  Lane& lane_;
  std::size_t count_;
  int size_;
  int tiles_;
  int outputs_;
  int hessian_stripes_ = 0;
  Shape largest_;
  std::vector<Link> links_;
  std::vector<Starts> starts_;  // And the totals at the end.

  Arrays arrays_;
  Job* jobs_ = nullptr;
  Link* device_links_ = nullptr;
  Precision* precisions_ = nullptr;
  double* weights_ = nullptr;
  double* gradients_ = nullptr;
  double* old_gradients_ = nullptr;
  double* directions_ = nullptr;
  double* shares_ = nullptr;
  double* curvatures_ = nullptr;
  int* chosen_ = nullptr;
  char* selection_memory_ = nullptr;
  char* scratch_ = nullptr;
};

}  // namespace evinet::gpu
