#pragma once

namespace evinet::bench {

/// Float operations a second of one core that does nothing but multiply and add, in its widest vectors.
[[nodiscard]] double core_peak_flops();

}  // namespace evinet::bench
