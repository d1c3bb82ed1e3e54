#pragma once
#include <cstdlib>

namespace evinet {

/// Ends the run as a finding unless `holds`.
inline void require(bool holds) {
  if (!holds) std::abort();
}

}  // namespace evinet
