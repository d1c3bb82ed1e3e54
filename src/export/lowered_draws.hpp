#pragma once
#include "export/lowered_laws.hpp"

namespace evinet::steps {

/// Replaces the outputs and the variance by those of the draws, as DrawAverage has them.
void lower_draws(const Draws& draws, const FlatModel& model, const Value& features, Evaluated& at);

}  // namespace evinet::steps
