#pragma once
#include <span>
#include <vector>

#include "backend/backend.hpp"
#include "batch/route.hpp"
#include "kernels/launch.hpp"
#include "runtime/fleet.hpp"

namespace evinet::gpu {

/// What a batch takes of a job. All that it points to must outlive the batch.
struct BatchJob {
  const Network* network;  ///< If it has no weights, they are drawn as `training` says.
  const DataView* data;
  Shape shape;
  Curvature curvature;
  const TrainJob* training = nullptr;
};

/// What a batch needs memory for.
struct Uses {
  bool curvature = false;
  bool hessian = false;
  bool systems = false;   ///< Matrices for the libraries to fill or factorise.
  bool jacobian = false;  ///< For cuBLAS to multiply.
  bool posteriors = false;
  bool tangents = false;
  int unit_columns = 0;  ///< For write_units.

  [[nodiscard]] bool padding() const { return systems || posteriors; }
};

/// One precision's view of the arrays that the libraries work in. Both precisions use the same memory.
template <class T>
struct Systems {
  T* matrices = nullptr;  ///< P by P for each slot.
  T* vectors = nullptr;   ///< P for each slot.
  T** matrix_pointers = nullptr;
  T** vector_pointers = nullptr;
};

/// Jobs of one bucket, in a queue's memory. They go up in one copy and come down in one.
class Batch {
 public:
  /// Indexed by slot; see Chosen.
  struct Arrays {
    Systems<float> floats;
    Systems<double> doubles;
    double* inverses = nullptr;  ///< P by P: the matrix M of Evaluation::posterior.
    double** inverse_pointers = nullptr;
    double* jacobians = nullptr;   ///< The rows of slabs_at_once() by P.
    double* tangents = nullptr;    ///< Likewise.
    double* row_values = nullptr;  ///< Those rows by Uses::unit_columns, or by 1.
    int* info = nullptr;
    int* solve_info = nullptr;  ///< Just one.
  };

  /// Queues the upload of the jobs, which all have this `route`. Throws OutOfDeviceMemory if they do not fit.
  Batch(Site site, std::span<const BatchJob> jobs, const Route& route, Uses uses);

  /// Every job, in order.
  [[nodiscard]] Launch all() const { return launch_; }
  /// Queues the upload of a list of jobs, which replaces the last. The stream must have been waited for since.
  [[nodiscard]] Launch choose(std::span<const int> jobs);

  /// Where steer_jobs writes. fetch_requests() waits for the stream and returns them.
  [[nodiscard]] Request* requests() const { return requests_; }
  [[nodiscard]] std::span<const Request> fetch_requests();

  /// Waits for the stream, and returns the jobs. Their weights and precisions, and if `with_links` their gradients and
  /// shares, can then be read through Queue::mirror.
  [[nodiscard]] std::span<const Job> fetch_jobs(bool with_links);
  /// The curvatures of all jobs, end to end.
  [[nodiscard]] std::vector<double> download_curvatures() const;

  [[nodiscard]] Queue& queue() const { return queue_; }
  [[nodiscard]] const Route& route() const { return route_; }
  [[nodiscard]] const Arrays& arrays() const { return arrays_; }
  template <class T>
  [[nodiscard]] const Systems<T>& systems() const {
    if constexpr (std::is_same_v<T, float>) {
      return arrays_.floats;
    } else {
      return arrays_.doubles;
    }
  }

  [[nodiscard]] int size() const { return launch_.chosen.size; }
  [[nodiscard]] std::int64_t area() const { return launch_.chosen.area(); }
  [[nodiscard]] int slabs() const { return launch_.tiles * launch_.outputs; }
  /// Slabs, or tiles, that are written out at once. The Jacobian is never stored whole.
  [[nodiscard]] int slabs_at_once() const { return std::min(slabs(), kMostSlabs); }
  [[nodiscard]] int hessian_stripes() const { return hessian_stripes_; }

  [[nodiscard]] int chunk_count() const { return ceil_div(launch_.tiles, route_.tiles_in_a_chunk()); }
  /// How many chunks of this many jobs there is room to sum at once.
  [[nodiscard]] int chunks_at_once(int jobs) const { return static_cast<int>(count_ * chunks_for_each_ / jobs); }
  [[nodiscard]] Chunks chunks(Run run) const { return {run, route_.tiles_in_a_chunk(), partials_, record_}; }

 private:
  static constexpr int kMostSlabs = 16;

  /// Entries of the arrays that hold all jobs end to end.
  struct Totals {
    std::size_t weights = 0;
    std::size_t grouped_weights = 0;
    std::size_t groups = 0;
    std::size_t links = 0;
    std::size_t curvatures = 0;

    void add(const BatchJob& job);
  };

  void lay_out_mirrored(Carver& carver, Uses uses);
  void lay_out_working(Carver& carver, Uses uses);
  void pack_pointers() const;
  void pack_jobs(const Residents& residents, std::span<const BatchJob> jobs) const;

  Queue& queue_;
  Route route_;
  std::size_t count_;
  Launch launch_;
  Totals totals_;
  int hessian_stripes_ = 0;
  int chunks_for_each_ = 0;
  std::int64_t record_ = 0;

  Arrays arrays_;
  int* chosen_ = nullptr;
  int* first_choice_ = nullptr;
  Request* requests_ = nullptr;
  Group* groups_ = nullptr;
  Precision* precisions_ = nullptr;
  double* weights_ = nullptr;
  double* gradients_ = nullptr;
  double* shares_ = nullptr;
  double* trial_weights_ = nullptr;
  Link* links_ = nullptr;
  double* old_gradients_ = nullptr;
  double* directions_ = nullptr;
  double* curvatures_ = nullptr;
  double* partials_ = nullptr;
};

}  // namespace evinet::gpu
