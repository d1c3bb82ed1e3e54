#pragma once
#include <nlohmann/json_fwd.hpp>

#include "table/encoding.hpp"

namespace evinet {

/// The "encoding" part of a model file. Numbers survive exactly.
[[nodiscard]] nlohmann::json encoding_to_json(const Encoding& encoding);

/// Throws InputError, naming the field but not the file, unless `json` is a whole and consistent encoding.
[[nodiscard]] Encoding encoding_from_json(const nlohmann::json& json);

}  // namespace evinet
