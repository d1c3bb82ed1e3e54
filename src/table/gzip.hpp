#pragma once
#include <string>

#include "table/lines.hpp"

namespace evinet {

/// The bytes that a gzip file holds. Reading them throws InputError if it is damaged or unpacks past the limit.
[[nodiscard]] ByteSource gunzipped(ByteSource packed, std::string source);

}  // namespace evinet
