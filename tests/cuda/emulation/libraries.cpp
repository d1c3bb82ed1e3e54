// Twins of the cuBLAS and cuSOLVER calls that the back end makes. What the originals leave undefined is NaN here.
#include <cublas_v2.h>
#include <cusolverDn.h>

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <climits>
#include <cstring>
#include <functional>
#include <limits>

#include "machine.hpp"

struct cublasContext {
  cudaStream_t stream = nullptr;
};
struct cusolverDnContext {
  cudaStream_t stream = nullptr;
};
struct cusolverDnParams {};

namespace {

using evinet::emulation::admit;
using evinet::emulation::admit_algebra;
using evinet::emulation::in_device_memory;

constexpr std::size_t kEigenWorkspacePerMatrix = 1U << 16U;
constexpr std::size_t kEigenHostWorkspace = 64;

template <class T>
using View = Eigen::Map<Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>, 0, Eigen::OuterStride<>>;

template <class T>
View<T> view(const T* first, std::int64_t rows, std::int64_t columns, std::int64_t leading) {
  return {const_cast<T*>(first), rows, columns, Eigen::OuterStride<>(leading)};
}

template <class T>
bool valid(const View<T>& matrix) {
  return matrix.size() > 0 && matrix.outerStride() >= matrix.rows() &&
         in_device_memory(matrix.data(), ((matrix.cols() - 1) * matrix.outerStride() + matrix.rows()) * sizeof(T));
}

template <class T>
bool valid(const T* const* pointers, int rows, int columns, int leading, int count) {
  return count > 0 && in_device_memory(pointers, count * sizeof(T*)) &&
         std::all_of(pointers, pointers + count, [&](const T* at) { return valid(view(at, rows, columns, leading)); });
}

template <class T>
struct Operand {
  cublasOperation_t operation;
  const T* first;
  int leading;
  long long stride;

  [[nodiscard]] View<T> stored(int index, int rows, int columns) const {
    if (operation != CUBLAS_OP_N) std::swap(rows, columns);
    return view(first + index * stride, rows, columns, leading);
  }
  [[nodiscard]] typename View<T>::PlainObject operated(const View<T>& matrix) const {
    if (operation == CUBLAS_OP_N) return matrix;
    return matrix.transpose();
  }
};

/// Each entry is one running sum, as on a GPU. Eigen's products keep several, and so round less.
template <class T>
cublasStatus_t gemm(cublasHandle_t handle, int m, int n, int k, T alpha, Operand<T> a, Operand<T> b, T beta,
                    Operand<T> c, int count) {
  if (!admit_algebra(handle->stream) || count < 1 || (count > 1 && c.stride < std::int64_t{c.leading} * (n - 1) + m)) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  for (int index = 0; index < count; ++index) {
    const View<T> left = a.stored(index, m, k);
    const View<T> right = b.stored(index, k, n);
    View<T> result = c.stored(index, m, n);
    if (!valid(left) || !valid(right) || !valid(result)) return CUBLAS_STATUS_INVALID_VALUE;
    const auto columns = a.operated(left);
    const auto factors = b.operated(right);
    Eigen::Vector<T, Eigen::Dynamic> sums(m);
    for (int j = 0; j < n; ++j) {
      sums.setZero();
      for (int inner = 0; inner < k; ++inner) sums += factors(inner, j) * columns.col(inner);
      for (int i = 0; i < m; ++i) result(i, j) = alpha * sums[i] + (beta == 0 ? 0 : beta * result(i, j));
    }
  }
  return CUBLAS_STATUS_SUCCESS;
}

/// Returns the order of the first leading minor that is not positive, or 0. NaN passes, as it may on a GPU.
template <class T>
int factorise(View<T> a) {
  const int size = a.rows();
  for (int j = 0; j < size; ++j) {
    for (int k = 0; k < j; ++k) a.col(j).tail(size - j) -= a(j, k) * a.col(k).tail(size - j);
    if (a(j, j) <= 0) return j + 1;
    a.col(j).tail(size - j) /= std::sqrt(a(j, j));
    a.col(j).head(j).setConstant(std::numeric_limits<T>::quiet_NaN());
  }
  return 0;
}

template <class T>
cusolverStatus_t potrf(cusolverDnHandle_t handle, cublasFillMode_t uplo, int n, T** a, int lda, int* info, int count) {
  if (!admit_algebra(handle->stream) || uplo != CUBLAS_FILL_MODE_LOWER || !valid(a, n, n, lda, count) ||
      !in_device_memory(info, count * sizeof(int))) {
    return CUSOLVER_STATUS_INVALID_VALUE;
  }
  for (int index = 0; index < count; ++index) info[index] = factorise(view(a[index], n, n, lda));
  return CUSOLVER_STATUS_SUCCESS;
}

template <class T>
cusolverStatus_t potrs(cusolverDnHandle_t handle, cublasFillMode_t uplo, int n, int nrhs, T** a, int lda, T** b,
                       int ldb, int* info, int count) {
  if (!admit_algebra(handle->stream) || uplo != CUBLAS_FILL_MODE_LOWER || nrhs != 1 || !valid(a, n, n, lda, count) ||
      !valid(b, n, 1, ldb, count) || !in_device_memory(info, sizeof(int))) {
    return CUSOLVER_STATUS_INVALID_VALUE;
  }
  for (int index = 0; index < count; ++index) {
    const View<T> factor = view(a[index], n, n, lda);
    auto vector = view(b[index], n, 1, ldb).col(0);
    factor.template triangularView<Eigen::Lower>().solveInPlace(vector);
    factor.template triangularView<Eigen::Lower>().transpose().solveInPlace(vector);
  }
  *info = 0;
  return CUSOLVER_STATUS_SUCCESS;
}

}  // namespace

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return admit(stream) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  return admit(handle->stream) && mode == CUBLAS_DEFAULT_MATH ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

const char* cublasGetStatusString(cublasStatus_t /*status*/) { return "an emulated failure"; }

cublasStatus_t cublasSgemmStridedBatched(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb,
                                         int m, int n, int k, const float* alpha, const float* a, int lda,
                                         long long stride_a, const float* b, int ldb, long long stride_b,
                                         const float* beta, float* c, int ldc, long long stride_c, int count) {
  return gemm<float>(handle, m, n, k, *alpha, {transa, a, lda, stride_a}, {transb, b, ldb, stride_b}, *beta,
                     {CUBLAS_OP_N, c, ldc, stride_c}, count);
}

cublasStatus_t cublasDgemmStridedBatched(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb,
                                         int m, int n, int k, const double* alpha, const double* a, int lda,
                                         long long stride_a, const double* b, int ldb, long long stride_b,
                                         const double* beta, double* c, int ldc, long long stride_c, int count) {
  return gemm<double>(handle, m, n, k, *alpha, {transa, a, lda, stride_a}, {transb, b, ldb, stride_b}, *beta,
                      {CUBLAS_OP_N, c, ldc, stride_c}, count);
}

cublasStatus_t cublasDtrsmBatched(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t uplo,
                                  cublasOperation_t trans, cublasDiagType_t diag, int m, int n, const double* alpha,
                                  const double* const a[], int lda, double* const b[], int ldb, int count) {
  if (side != CUBLAS_SIDE_LEFT || uplo != CUBLAS_FILL_MODE_LOWER || trans != CUBLAS_OP_N ||
      diag != CUBLAS_DIAG_NON_UNIT) {
    return CUBLAS_STATUS_NOT_SUPPORTED;
  }
  if (!admit_algebra(handle->stream) || !valid(a, m, m, lda, count) || !valid(b, m, n, ldb, count)) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  for (int index = 0; index < count; ++index) {
    for (int column = 0; column < n; ++column) {
      auto vector = view(b[index], m, n, ldb).col(column);
      vector *= *alpha;
      view(a[index], m, m, lda).triangularView<Eigen::Lower>().solveInPlace(vector);
    }
  }
  return CUBLAS_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle) {
  *handle = new cusolverDnContext;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
  delete handle;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return admit(stream) ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_NOT_INITIALIZED;
}

cusolverStatus_t cusolverDnCreateParams(cusolverDnParams_t* parameters) {
  *parameters = new cusolverDnParams;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDestroyParams(cusolverDnParams_t parameters) {
  delete parameters;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnSpotrfBatched(cusolverDnHandle_t handle, cublasFillMode_t uplo, int n, float* a[], int lda,
                                         int* info, int count) {
  return potrf(handle, uplo, n, a, lda, info, count);
}

cusolverStatus_t cusolverDnDpotrfBatched(cusolverDnHandle_t handle, cublasFillMode_t uplo, int n, double* a[], int lda,
                                         int* info, int count) {
  return potrf(handle, uplo, n, a, lda, info, count);
}

cusolverStatus_t cusolverDnSpotrsBatched(cusolverDnHandle_t handle, cublasFillMode_t uplo, int n, int nrhs, float* a[],
                                         int lda, float* b[], int ldb, int* info, int count) {
  return potrs(handle, uplo, n, nrhs, a, lda, b, ldb, info, count);
}

cusolverStatus_t cusolverDnDpotrsBatched(cusolverDnHandle_t handle, cublasFillMode_t uplo, int n, int nrhs, double* a[],
                                         int lda, double* b[], int ldb, int* info, int count) {
  return potrs(handle, uplo, n, nrhs, a, lda, b, ldb, info, count);
}

cusolverStatus_t cusolverDnXsyevBatched_bufferSize(cusolverDnHandle_t handle, cusolverDnParams_t /*parameters*/,
                                                   cusolverEigMode_t /*jobz*/, cublasFillMode_t /*uplo*/, int64_t n,
                                                   cudaDataType type_a, const void* /*a*/, int64_t lda,
                                                   cudaDataType type_w, const void* /*w*/, cudaDataType compute_type,
                                                   size_t* device_bytes, size_t* host_bytes, int64_t count) {
  if (!admit(handle->stream) || type_a != CUDA_R_64F || type_w != CUDA_R_64F || compute_type != CUDA_R_64F ||
      count < 1 || n * lda * count > INT_MAX) {
    return CUSOLVER_STATUS_INVALID_VALUE;
  }
  *device_bytes = count * kEigenWorkspacePerMatrix;
  *host_bytes = kEigenHostWorkspace;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnXsyevBatched(cusolverDnHandle_t handle, cusolverDnParams_t /*parameters*/,
                                        cusolverEigMode_t jobz, cublasFillMode_t uplo, int64_t n,
                                        cudaDataType /*type_a*/, void* a, int64_t lda, cudaDataType /*type_w*/, void* w,
                                        cudaDataType /*compute_type*/, void* device_workspace, size_t device_bytes,
                                        void* host_workspace, size_t host_bytes, int* info, int64_t count) {
  View<double> values = view(static_cast<double*>(w), n, count, n);
  if (!admit_algebra(handle->stream) || uplo != CUBLAS_FILL_MODE_LOWER ||
      device_bytes < count * kEigenWorkspacePerMatrix || host_bytes < kEigenHostWorkspace ||
      !in_device_memory(device_workspace, device_bytes) || !valid(values) ||
      !in_device_memory(info, count * sizeof(int))) {
    return CUSOLVER_STATUS_INVALID_VALUE;
  }
  // That of CUDA 12.6 gives wrong answers unless its workspace is zeroed.
  char* workspace = static_cast<char*>(device_workspace);
  if (std::any_of(workspace, workspace + device_bytes, std::identity{})) return CUSOLVER_STATUS_INTERNAL_ERROR;
  std::memset(device_workspace, 1, device_bytes);
  std::memset(host_workspace, 0, host_bytes);
  for (int index = 0; index < count; ++index) {
    View<double> matrix = view(static_cast<double*>(a) + index * n * lda, n, n, lda);
    // One matrix that is not finite can fail the whole of the real call.
    if (!valid(matrix) || !matrix.allFinite()) return CUSOLVER_STATUS_INVALID_VALUE;
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver{Eigen::MatrixXd(matrix)};
    info[index] = solver.info() == Eigen::Success ? 0 : 1;
    values.col(index) = solver.eigenvalues();
    matrix = solver.eigenvectors();
    if (jobz == CUSOLVER_EIG_MODE_NOVECTOR) matrix.setConstant(std::numeric_limits<double>::quiet_NaN());
  }
  return CUSOLVER_STATUS_SUCCESS;
}
