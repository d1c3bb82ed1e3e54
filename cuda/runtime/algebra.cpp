#include "runtime/algebra.hpp"

#include <cublas_v2.h>
#include <cusolverDn.h>

#include <algorithm>
#include <climits>
#include <string>
#include <type_traits>
#include <vector>

namespace evinet::gpu {
namespace {

constexpr cublasFillMode_t kLower = CUBLAS_FILL_MODE_LOWER;

void check_library(cublasStatus_t status, const char* call) {
  if (status == CUBLAS_STATUS_ALLOC_FAILED) throw OutOfDeviceMemory(call);
  if (status != CUBLAS_STATUS_SUCCESS) fail(call, cublasGetStatusString(status));
}

void check_library(cusolverStatus_t status, const char* call) {
  if (status == CUSOLVER_STATUS_ALLOC_FAILED) throw OutOfDeviceMemory(call);
  if (status != CUSOLVER_STATUS_SUCCESS) fail(call, "cuSOLVER status " + std::to_string(status));
}

template <class T, class ForFloat, class ForDouble>
auto by_type(ForFloat for_float, ForDouble for_double) {
  if constexpr (std::is_same_v<T, float>) {
    return for_float;
  } else {
    return for_double;
  }
}

template <class T>
cublasOperation_t operation(const Matrices<T>& matrices) {
  return matrices.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

}  // namespace

struct Algebra::Handles {
  cublasHandle_t blas = nullptr;
  cusolverDnHandle_t solver = nullptr;
  cusolverDnParams_t parameters = nullptr;

  ~Handles() {
    if (parameters != nullptr) released(cusolverDnDestroyParams(parameters));
    if (solver != nullptr) released(cusolverDnDestroy(solver));
    if (blas != nullptr) released(cublasDestroy(blas));
  }
};

Algebra::Algebra(cudaStream_t stream) : stream_(stream), handles_(std::make_unique<Handles>()) {
  check_library(cublasCreate(&handles_->blas), "cublasCreate");
  check_library(cublasSetStream(handles_->blas, stream), "cublasSetStream");
  // This mode keeps float products in float. TF32 would put the evidence off by several nats.
  check_library(cublasSetMathMode(handles_->blas, CUBLAS_DEFAULT_MATH), "cublasSetMathMode");
  check_library(cusolverDnCreate(&handles_->solver), "cusolverDnCreate");
  check_library(cusolverDnSetStream(handles_->solver, stream), "cusolverDnSetStream");
  check_library(cusolverDnCreateParams(&handles_->parameters), "cusolverDnCreateParams");
}

Algebra::~Algebra() = default;

template <class T>
void Algebra::multiply(Matrices<T> a, Matrices<T> b, Matrices<T> c, ProductShape shape, bool add, int count) {
  const T one = 1;
  const T kept = add ? 1 : 0;  // At zero, cuBLAS does not read c.
  const auto gemm = by_type<T>(cublasSgemmStridedBatched, cublasDgemmStridedBatched);
  check_library(gemm(handles_->blas, operation(a), operation(b), shape.rows, shape.columns, shape.inner, &one, a.first,
                     a.leading, a.stride, b.first, b.leading, b.stride, &kept, c.first, c.leading, c.stride, count),
                "cublasGemmStridedBatched");
}

template <class T>
void Algebra::cholesky(T** matrices, int size, int* info, int count) {
  const auto potrf = by_type<T>(cusolverDnSpotrfBatched, cusolverDnDpotrfBatched);
  check_library(potrf(handles_->solver, kLower, size, matrices, size, info, count), "cusolverDnPotrfBatched");
}

template <class T>
void Algebra::solve(T** factors, T** vectors, int size, int* info, int count) {
  const auto potrs = by_type<T>(cusolverDnSpotrsBatched, cusolverDnDpotrsBatched);
  check_library(potrs(handles_->solver, kLower, size, 1, factors, size, vectors, size, info, count),
                "cusolverDnPotrsBatched");
}

void Algebra::divide(double** factors, double** squares, int size, int count) {
  const double one = 1;
  check_library(cublasDtrsmBatched(handles_->blas, CUBLAS_SIDE_LEFT, kLower, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, size,
                                   size, &one, factors, size, squares, size, count),
                "cublasDtrsmBatched");
}

void Algebra::eigen(double* matrices, int size, bool vectors, double* values, int* info, int count) {
  const cusolverEigMode_t mode = vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
  const std::int64_t area = std::int64_t{size} * size;
  // cuSOLVER counts the entries of a call, or their bytes, in an int. It also takes about a megabyte for each matrix.
  int chunk = static_cast<int>(std::clamp<std::int64_t>(INT_MAX / (area * std::int64_t{sizeof(double)}), 1, 1024));
  for (int done = 0; done < count;) {
    chunk = std::min(chunk, count - done);
    double* first = matrices + done * area;
    double* first_values = values + std::int64_t{done} * size;
    std::size_t device_bytes = 0;
    std::size_t host_bytes = 0;
    check_library(cusolverDnXsyevBatched_bufferSize(handles_->solver, handles_->parameters, mode, kLower, size,
                                                    CUDA_R_64F, first, size, CUDA_R_64F, first_values, CUDA_R_64F,
                                                    &device_bytes, &host_bytes, chunk),
                  "cusolverDnXsyevBatched_bufferSize");
    if (device_bytes > allowance_ && chunk > 1) {
      chunk /= 2;
      continue;
    }
    std::vector<char> host_workspace(host_bytes);
    // The solver of CUDA 12.6 reads its workspace before it writes it.
    char* workspace = workspace_.reserve(std::max<std::size_t>(device_bytes, 1));
    check(cudaMemsetAsync(workspace, 0, device_bytes, stream_), "cudaMemsetAsync");
    check_library(cusolverDnXsyevBatched(handles_->solver, handles_->parameters, mode, kLower, size, CUDA_R_64F, first,
                                         size, CUDA_R_64F, first_values, CUDA_R_64F, workspace, device_bytes,
                                         host_workspace.data(), host_bytes, info + done, chunk),
                  "cusolverDnXsyevBatched");
    check(cudaStreamSynchronize(stream_), "an eigendecomposition");  // Before either workspace goes.
    done += chunk;
  }
}

template void Algebra::multiply(Matrices<float>, Matrices<float>, Matrices<float>, ProductShape, bool, int);
template void Algebra::multiply(Matrices<double>, Matrices<double>, Matrices<double>, ProductShape, bool, int);
template void Algebra::cholesky(float**, int, int*, int);
template void Algebra::cholesky(double**, int, int*, int);
template void Algebra::solve(float**, float**, int, int*, int);
template void Algebra::solve(double**, double**, int, int*, int);

}  // namespace evinet::gpu
