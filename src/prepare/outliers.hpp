#pragma once
#include "prepare/pilot.hpp"

namespace evinet {

/// Sets aside a few gross outliers, with a warning that names each one's line, and learns the encoding anew without
/// them. Milder ones, or many, are left to the noise model's heavy tails.
void set_outliers_aside(const Pilot& pilot, TrainingRows& rows);

}  // namespace evinet
