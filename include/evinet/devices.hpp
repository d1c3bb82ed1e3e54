#pragma once
#include <string>

namespace evinet {

/// What `evinet devices` prints, without and with --json: the back ends, why any is not usable, the SIMD target, the
/// default number of threads and the GPUs.
[[nodiscard]] std::string devices_text();
[[nodiscard]] std::string devices_json();

}  // namespace evinet
