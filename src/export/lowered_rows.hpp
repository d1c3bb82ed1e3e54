#pragma once
#include "export/lowered_laws.hpp"

// The parts of a model that predict from stored training rows, as steps. `features` is Row::features.
namespace evinet::steps {

/// Sets the outputs and the variance of `at` to those of a kernel member, as in family/kernel_member.hpp. If `plain`,
/// the variance is taken as 0.
void lower_kernels(const std::vector<KernelOutput>& kernels, const StoredRows& rows, const Value& features, bool plain,
                   Evaluated& at);

/// Row::local, as in family/local_term.hpp.
[[nodiscard]] std::optional<Value> lower_local_terms(const FlatModel& model, const Value& features);

}  // namespace evinet::steps
