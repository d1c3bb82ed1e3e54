#pragma once
#include <cstdint>
#include <type_traits>

#include "rules/course.hpp"
#include "rules/topology.hpp"
#include "runtime/memory.hpp"

// A job as kernels read it. Every pointer here is to device memory.
namespace evinet::gpu {

/// A matrix of data in both precisions, since converting is slow on most GPUs. Stored column after column.
struct DeviceMatrix {
  const float* floats = nullptr;
  const double* doubles = nullptr;
  std::int64_t rows = 0;

  /// With null data if there is no matrix.
  template <class T>
  [[nodiscard]] EVINET_HOST_DEVICE Strided<const T> row(int index) const {
    const T* first = nullptr;
    if constexpr (std::is_same_v<T, float>) {
      first = floats;
    } else {
      first = doubles;
    }
    return {first != nullptr ? first + index : nullptr, rows};
  }
};

struct DeviceData {
  DeviceMatrix inputs;
  DeviceMatrix targets;
  DeviceMatrix noise_weights;
  int rows = 0;
  Likelihood likelihood = Likelihood::gaussian;
};

/// A topology's offsets.
struct Wiring {
  // NOLINTBEGIN(*-avoid-c-arrays): std::array is not usable in device code.
  std::int16_t first_unit[kMaxLayers];
  std::int16_t matrix_start[kMaxLayers][kMaxLayers];  ///< [from][to]; a layer's biases are at [to][to].
  // NOLINTEND(*-avoid-c-arrays)
};

/// A weight that is not held. Gradients and curvatures have an entry for each link, so held weights cost no algebra.
struct alignas(8) Link {
  std::int16_t weight;  ///< Its place in the flat layout.
  std::int16_t from;    ///< A unit. For a bias it is one past the last, where passes keep a constant 1.
  std::int16_t to;      ///< A unit, counted from the first that is not an input.
  Group group;
};

/// Matrices are worked in strips of this many columns.
constexpr int kStrip = 8;

/// The sizes that decide a block's working memory.
struct Shape {
  int weights = 0;
  int links = 0;
  int units = 0;
  int computed_units = 0;  ///< Those that are not inputs.

  /// Of the job's matrices: the links, one more row for the gradient, and padding to whole strips.
  [[nodiscard]] EVINET_HOST_DEVICE int order() const { return round_up(links + 1, kStrip); }
  [[nodiscard]] EVINET_HOST_DEVICE int strips() const { return order() / kStrip; }
};

/// Where a pass over rows leaves its sums.
struct Sums {
  double* error;
  double* gradient;   ///< Of E_D, for each link.
  double* curvature;  ///< The lower triangle of C over the links; its columns are Shape::order() apart.
};

struct Job {
  Topology topology;
  Shape shape;
  DeviceData data;
  Schedule schedule;
  double target_values = 0;
  int group_count = 0;
  bool draws_weights = false;
  std::uint64_t seed = 0;
  double input_scale = 1;
  double beta = 1;
  Course course;

  // An entry for each weight:
  const Group* groups = nullptr;  ///< Null if all are in group 0.
  double* weights = nullptr;
  double* trial_weights = nullptr;
  // For each group:
  Precision* precisions = nullptr;
  // For each link:
  Link* links = nullptr;
  double* gradient = nullptr;
  double* shares = nullptr;
  double* old_gradient = nullptr;
  double* direction = nullptr;
  double* curvature = nullptr;

  // What the kernels find.
  Wiring wiring;
  double data_error = 0;  ///< From the last pass at the weights.
  double trial_error = 0;
  bool solved = false;   ///< Whether the last evidence or step succeeded.
  double stiffness = 0;  ///< At the last evidence; see measured_stiffness.
  Evidence evidence;

  [[nodiscard]] EVINET_HOST_DEVICE double alpha(int link) const { return precisions[links[link].group].alpha; }
  [[nodiscard]] EVINET_HOST_DEVICE double& weight(int link) const { return weights[links[link].weight]; }
  [[nodiscard]] EVINET_HOST_DEVICE double ridge(int link) const { return alpha(link) / beta; }
  /// Of F = S / beta; see rules/damping.hpp.
  [[nodiscard]] EVINET_HOST_DEVICE double objective_gradient(int link) const {
    return gradient[link] + ridge(link) * weight(link);
  }
  /// An entry of C, in either triangle. It is zero beyond the links.
  [[nodiscard]] EVINET_HOST_DEVICE double curvature_at(int row, int column) const {
    const int lower = larger(row, column);
    return lower < shape.links ? curvature[smaller(row, column) * shape.order() + lower] : 0.0;
  }
  [[nodiscard]] EVINET_HOST_DEVICE Sums sums_for(Need need) {
    return {need == Need::trial_error ? &trial_error : &data_error, gradient, curvature};
  }
};

/// A set of requests.
class Requests {
 public:
  EVINET_HOST_DEVICE static int kind(Request request) {
    return 2 * static_cast<int>(request.need) + static_cast<int>(request.arithmetic);
  }

  void add(Request request) { bits_ |= 1U << kind(request); }
  [[nodiscard]] EVINET_HOST_DEVICE bool has(Request request) const { return ((bits_ >> kind(request)) & 1U) != 0; }
  [[nodiscard]] unsigned bits() const { return bits_; }

 private:
  unsigned bits_ = 0;
};

}  // namespace evinet::gpu
