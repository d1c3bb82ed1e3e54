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

/// Queues what serves a request of rules/course.hpp for every job of the launch. For the evidence, it leaves the
/// posterior in the batch's inverses, if there are any. A step must be one that is not fused.
void serve(Batch& batch, const Launch& launch, Request request, const Control& control);

/// Leaves the eigenvalues of each slot's beta C in the batch's double vectors, and the eigensolver's status in its
/// info.
void decompose_curvature(Batch& batch, const Launch& launch, bool with_vectors);

}  // namespace evinet::gpu
