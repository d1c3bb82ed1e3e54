#pragma once
#include "kernels/block.cuh"

namespace evinet::gpu {

/// B = L L^T, for B = C + diag(ridge + damping), packed in shared memory. Thread r takes row r throughout, so the order
/// may not pass kThreads. Every thread of the block must make each call.
///
/// Row `links` holds a right-hand side, which the factorisation divides by L along with the other rows. If B is not
/// positive definite the results are not finite; nothing branches on that.
template <class T>
class BlockCholesky {
 public:
  __device__ explicit BlockCholesky(const Job& job)
      : job_(job), space_(lay_out<CholeskySpace<T>>(job.shape)), order_(job.shape.order()), links_(job.shape.links) {}

  /// A strip at a time, from the left: each row takes off what the earlier strips account for, and is then divided by
  /// the strip's corner, which every thread factorises for itself to save eight barriers.
  __device__ void factorise(double damping, bool with_gradient) const {
    const int row = this_thread();
    if (row < order_) space_.vector[row] = with_gradient && row < links_ ? T(-job_.objective_gradient(row)) : T(0);
    const double shift = row < links_ ? job_.ridge(row) + damping : 0.0;
    __syncthreads();
    for (int first = 0; first < order_; first += kStrip) {
      const bool takes_part = row >= first && row < order_;
      Row own{};
      if (takes_part) own = remainder(first, shift);
      if (takes_part && row < first + kStrip) corner()[row - first] = own;
      __syncthreads();
      if (takes_part) divide_by_corner(first, own);
      __syncthreads();
    }
  }

  /// After a factorisation with the gradient: this thread's entry of -B^-1 grad F.
  [[nodiscard]] __device__ T solve() const {
    const int row = this_thread();
    T own = row < links_ ? column(row)[links_] : T(0);
    for (int first = order_ - kStrip; first >= 0; first -= kStrip) {
      if (row >= first && row < first + kStrip) space_.vector[row] = own;
      __syncthreads();
      if (row >= first + kStrip) continue;
      const Row solved = times_inverse_corner(first, load(space_.vector + first));
      if (row < first) own -= dot(load(column(row) + first), solved);
      for_each_column([&](int j) { own = row == first + j ? solved.at[j] : own; });
    }
    return own;
  }

  /// This thread's term of ln |B|.
  [[nodiscard]] __device__ double log_det_term() const {
    return this_thread() < links_ ? -2 * std::log(static_cast<double>(space_.scales[this_thread()])) : 0.0;
  }

  /// Replaces L by X = L^-1, a strip at a time from the right. Row r of X L = I needs only row r of X.
  __device__ void invert() const {
    const int row = this_thread();
    for (int first = order_ - kStrip; first >= 0; first -= kStrip) {
      const bool takes_part = row >= first && row < order_;
      Row own{};
      if (takes_part) {
        for_each_column([&](int j) { own.at[j] = T(row == first + j ? 1 : 0); });
        EVINET_NO_UNROLL
        for (int later = first + kStrip; later <= row; later += kStrip) {
          const Row found = own_entries(later);
          for_each_column([&](int j) { own.at[j] -= dot(found, load(column(first, j) + later)); });
        }
        own = times_inverse_corner(first, own);
      }
      __syncthreads();
      if (takes_part) for_each_column([&](int j) { column(first, j)[row] = own.at[j]; });
    }
    __syncthreads();
  }

  /// After invert(): an entry of X, and one of the diagonal of B^-1.
  [[nodiscard]] __device__ T inverse(int row, int link) const { return column(link)[row]; }
  [[nodiscard]] __device__ T inverse_diagonal(int link) const {
    const T* entries = column(link);
    T sum = 0;
    for (int row = link; row < links_; ++row) sum += square(entries[row]);
    return sum;
  }

 private:
  using Row = StripRow<T>;

  template <class Visit>
  __device__ static void for_each_column(Visit visit) {
    EVINET_UNROLL
    for (int j = 0; j < kStrip; ++j) visit(j);
  }

  __device__ static Row load(const T* entries) { return *reinterpret_cast<const Row*>(entries); }

  __device__ static T dot(const Row& a, const Row& b) {
    T sum = 0;
    for_each_column([&](int j) { sum += a.at[j] * b.at[j]; });
    return sum;
  }

  [[nodiscard]] __device__ Row* corner() const { return reinterpret_cast<Row*>(space_.corner); }

  /// Column j of the strip that starts at `first`, indexed by row. Its rows above `first` do not exist.
  [[nodiscard]] __device__ T* column(int first, int j) const {
    return space_.lower + (CholeskySpace<T>::strip_start(order_, first / kStrip) + j * (order_ - first) - first);
  }
  [[nodiscard]] __device__ T* column(int index) const { return column(index - index % kStrip, index % kStrip); }

  [[nodiscard]] __device__ Row own_entries(int first) const {
    Row entries;
    for_each_column([&](int j) { entries.at[j] = column(first, j)[this_thread()]; });
    return entries;
  }

  /// This thread's row of B in the strip at `first`, less the products of the earlier strips of L.
  [[nodiscard]] __device__ Row remainder(int first, double shift) const {
    const int row = this_thread();
    StripRow<double> given;  // Loaded first and used last, so that the loop hides the wait for global memory.
    const double* curvature = job_.curvature;
    assume_global(curvature);
    for_each_column(
        [&](int j) { given.at[j] = first + j <= row && row < links_ ? curvature[(first + j) * order_ + row] : 0.0; });
    Row known{};
    EVINET_NO_UNROLL
    for (int earlier = 0; earlier < first; earlier += kStrip) {
      for_each_column([&](int k) {
        const T* entries = column(earlier, k);
        const T own = entries[row];
        const Row top = load(entries + first);
        for_each_column([&](int j) { known.at[j] += own * top.at[j]; });
      });
    }
    for_each_column([&](int j) {
      const T entry =
          row == links_ ? space_.vector[first + j] : T(first + j == row ? given.at[j] + shift : given.at[j]);
      known.at[j] = entry - known.at[j];
    });
    return known;
  }

  /// Finishes and stores this thread's row of the strip.
  __device__ void divide_by_corner(int first, Row own) const {
    const int row = this_thread();
    Row factor[kStrip] = {};
    for_each_column([&](int j) {
      const auto less_known = [&](T entry, const Row& known) {
        for_each_column([&](int k) { entry -= k < j ? known.at[k] * factor[j].at[k] : T(0); });
        return entry;
      };
      const T scale = first + j < links_ ? reciprocal_root(less_known(corner()[j].at[j], factor[j])) : T(1);
      for_each_column([&](int i) {
        if (i > j) factor[i].at[j] = scale * less_known(corner()[i].at[j], factor[i]);
      });
      own.at[j] = scale * less_known(own.at[j], own);
      column(first, j)[row] = first + j <= row ? own.at[j] : T(0);
      if (first + j == row) space_.scales[row] = scale;
    });
  }

  /// The x for which x K = `given`, where K is L's corner at `first`.
  [[nodiscard]] __device__ Row times_inverse_corner(int first, Row given) const {
    for_each_column([&](int from_last) {
      const int j = kStrip - 1 - from_last;
      const T* below = column(first, j) + first;
      for_each_column([&](int i) {
        if (i > j) given.at[j] -= given.at[i] * below[i];
      });
      given.at[j] *= space_.scales[first + j];
    });
    return given;
  }

  const Job& job_;
  CholeskySpace<T> space_;
  int order_;
  int links_;
};

}  // namespace evinet::gpu
