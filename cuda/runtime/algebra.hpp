#pragma once
#include <cstddef>
#include <cstdint>
#include <memory>

#include "runtime/memory.hpp"

namespace evinet::gpu {

/// Matrices in device memory, each stored column after column.
template <class T>
struct Matrices {
  T* first = nullptr;
  int leading = 0;          ///< From one column to the next.
  std::int64_t stride = 0;  ///< From one matrix to the next.
  bool transposed = false;  ///< Whether a product reads them transposed.

  [[nodiscard]] Matrices transpose() const { return {first, leading, stride, !transposed}; }
};

struct ProductShape {
  int rows;
  int columns;
  int inner;
};

/// Every use of cuBLAS and cuSOLVER: five calls, each on `count` matrices of one size, queued on one stream. T is float
/// or double. All pointers, and the arrays of pointers too, are in device memory. Square matrices are `size` by `size`
/// without padding between columns.
class Algebra {
 public:
  explicit Algebra(cudaStream_t stream);
  Algebra(const Algebra&) = delete;
  Algebra& operator=(const Algebra&) = delete;
  ~Algebra();

  /// c = a b, or c += a b.
  template <class T>
  void multiply(Matrices<T> a, Matrices<T> b, Matrices<T> c, ProductShape shape, bool add, int count);

  /// Replaces the lower triangle of each A by L, with A = L L^T. The upper triangle is left undefined. info[k] is not
  /// zero if matrix k is not positive definite.
  template <class T>
  void cholesky(T** matrices, int size, int* info, int count);

  /// Replaces each vector b by (L L^T)^-1 b. `info` is room for one status, which only repeats a wrong argument
  /// that the call itself reports.
  template <class T>
  void solve(T** factors, T** vectors, int size, int* info, int count);

  /// Replaces each square B by L^-1 B.
  void divide(double** factors, double** squares, int size, int count);

  /// Writes `size` ascending eigenvalues for each of the consecutive symmetric `matrices`, which are replaced by their
  /// eigenvectors if `vectors`, and destroyed otherwise. info[k] is not zero if matrix k did not converge.
  void eigen(double* matrices, int size, bool vectors, double* values, int* info, int count);

  /// The eigensolver's workspace stays within the allowance, unless one matrix needs more.
  void set_allowance(std::size_t bytes) { allowance_ = bytes; }
  [[nodiscard]] std::size_t held() const { return workspace_.size(); }
  void release() { workspace_.release(); }

 private:
  struct Handles;
  cudaStream_t stream_;
  std::unique_ptr<Handles> handles_;
  DeviceBuffer workspace_;
  std::size_t allowance_ = 0;
};

}  // namespace evinet::gpu
