#pragma once
#include <string>
#include <vector>

#include "evinet/options.hpp"

namespace evinet {

/// Warns of each option that was `given` though this fit does not read it. That is no error, since the options of a
/// batch serve all of its methods and tables.
void warn_of_idle_options(const FitOptions& given, bool classifies, std::vector<std::string>& warnings);

}  // namespace evinet
