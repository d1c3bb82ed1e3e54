#pragma once
#include "prepare/pilot.hpp"

namespace evinet {

/// Tries the logarithm of each target and input that spans decades, and keeps those that the pilot prefers.
void take_logarithms(const Pilot& pilot, TrainingRows& rows);

}  // namespace evinet
