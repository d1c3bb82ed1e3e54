#pragma once
#include <algorithm>

#include "batch/batch.hpp"

// The stages that training and evaluation are made of: kernels and library calls in sequence, on the chosen jobs.
namespace evinet::gpu {

/// Thrown by a stage that was asked to stop between two chunks of rows. The weights and precisions are still valid.
struct Stopped {};

/// Calls `visit(Run)` for consecutive runs of at most `length` that cover 0 to `total`.
template <class Visit>
void for_each_run(int total, int length, Visit visit) {
  for (int first = 0; first < total; first += length) visit(Run{first, std::min(length, total - first)});
}

/// Sets each job's error, gradient and Gauss-Newton curvature. T is float or double.
template <class T>
void linearise(Batch& batch, const Launch& launch, const Control& control);

/// Sets each job's error, gradient and exact Hessian.
void sum_hessian(Batch& batch, const Launch& launch, const Control& control);

/// Leaves the eigenvalues of each slot's beta C in the batch's double vectors, and the eigensolver's status in its
/// info.
void decompose_curvature(Batch& batch, const Launch& launch, bool with_vectors);

/// The evidence from each job's error and curvature; see conclude_evidence. Leaves L^-1 in the batch's inverses.
void assess(Batch& batch, const Launch& launch, bool floored);

/// One damped trial for each job.
template <class T>
void try_damped_step(Batch& batch, const Launch& launch);

}  // namespace evinet::gpu
