#pragma once
#include <nlohmann/json.hpp>

#include <string>

namespace evinet {

using OrderedJson = nlohmann::ordered_json;

/// An object of items that each have a name and a value.
template <class Items>
[[nodiscard]] OrderedJson json_object(const Items& items) {
  auto object = OrderedJson::object();
  for (const auto& item : items) object[item.name] = item.value;
  return object;
}

/// JSON on one line. A byte that is not UTF-8, as a file's name may hold, becomes U+FFFD; NaN and infinity, null.
template <class Json>
[[nodiscard]] std::string json_text(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace evinet
