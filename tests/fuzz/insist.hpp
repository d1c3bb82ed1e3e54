#pragma once
#include <cstdlib>

namespace evinet {

/// Ends the run as a finding unless `holds`.
inline void insist(bool holds) {
  if (!holds) std::abort();
}

}  // namespace evinet
