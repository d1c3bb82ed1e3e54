#pragma once
#include "backend/backend.hpp"
#include "kernels/launch.hpp"
#include "runtime/fleet.hpp"

namespace evinet::gpu {

/// CudaSettings, with nothing left unset.
struct Variant {
  bool fused = true;
  bool tensor_sums = false;
  bool float_passes = true;
  bool float_algebra = false;
};

[[nodiscard]] Shape shape_of(const Network& network);

/// Which code serves each request of a job. It follows from the job alone, so a result does not depend on its batch.
class Route {
 public:
  Route(const Variant& variant, Capacity capacity, const Network& network, const DataView& data,
        const Schedule& schedule);

  [[nodiscard]] bool floored() const { return curvature_.eigenvalue_floor > 0; }
  [[nodiscard]] int tiles() const { return tiles_; }
  [[nodiscard]] int tiles_in_a_chunk() const;
  [[nodiscard]] const Variant& variant() const { return variant_; }

  /// Whether a request is served in shared memory: by the Gram kernel, or by the solve kernel's code. If not, a pass
  /// goes to the kernels of passes.cu, and a matrix to the libraries.
  [[nodiscard]] bool fused(Request request) const { return fused_.has(request); }
  /// Whether that holds in both arithmetics.
  [[nodiscard]] bool always_fused(Need need) const {
    return fused({need, Arithmetic::single}) && fused({need, Arithmetic::precise});
  }
  /// Whether a request's matrix is summed or factorised in float.
  [[nodiscard]] bool float_matrix(Request request) const {
    return request.arithmetic == Arithmetic::single && variant_.float_algebra;
  }
  [[nodiscard]] Products products(Arithmetic arithmetic) const;
  /// What the solve kernel serves between rounds.
  [[nodiscard]] Services services() const;

  /// P. A batch that `uses_padding` wants fine steps, to waste no arithmetic, and any other coarse ones, for large
  /// buckets.
  [[nodiscard]] int padded_size(bool uses_padding) const;
  /// Jobs can share a batch if they have the same key. It holds their padded size, tiles and outputs, the largest
  /// first, then the route, and `flags` for whatever else must be equal.
  [[nodiscard]] BucketKey key(bool uses_padding, unsigned flags) const;

 private:
  Variant variant_;
  Shape shape_;
  int tiles_;
  int outputs_;
  bool damped_;
  bool two_at_once_ = false;
  Curvature curvature_;
  Requests fused_;
};

}  // namespace evinet::gpu
