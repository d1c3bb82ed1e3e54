#pragma once
#include "model/stored_json.hpp"

namespace evinet {

/// The "encoding" part of a model file, as it is read back from its text.
inline nlohmann::json encoding_to_json(const Encoding& encoding) {
  return nlohmann::json::parse(stored::Writer::of(encoding).dump());
}

/// Reads and checks it as loading a model does.
inline Encoding encoding_from_json(const nlohmann::json& json) {
  Encoding encoding;
  stored::Reader{json, "encoding"}.read(encoding);
  check_encoding(encoding);
  return encoding;
}

}  // namespace evinet
