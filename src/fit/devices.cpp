#include "evinet/devices.hpp"

#include <fmt/core.h>

#include "backend/select.hpp"
#include "base/json_text.hpp"
#include "base/text_table.hpp"
#include "base/words.hpp"
#include "evinet/option_table.hpp"

namespace evinet {
namespace {

std::string usability_text(const std::string& why_unusable) {
  return why_unusable.empty() ? "usable" : "not usable: " + why_unusable;
}

OrderedJson with_usability(OrderedJson json, const std::string& why_unusable) {
  json["usable"] = why_unusable.empty();
  json["reason"] = why_unusable.empty() ? OrderedJson() : OrderedJson(why_unusable);
  return json;
}

}  // namespace

std::string devices_text() {
  const Hardware hardware = survey_hardware();
  TextRows backends;
  for (const BackendStatus& backend : hardware.backends) {
    backends.push_back({backend.name, usability_text(backend.why_unusable)});
  }
  TextRows parts = {{"CPU", fmt::format("{}, {}", hardware.simd_target, counted(thread_count({}), "thread"))}};
  for (const GpuStatus& gpu : hardware.gpus) {
    parts.push_back({fmt::format("GPU {}", gpu.number),
                     fmt::format("{}, compute capability {}, {} MiB, {}", gpu.name, gpu.capability,
                                 gpu.memory_bytes >> 20U, usability_text(gpu.why_unusable))});
  }
  return "Back ends\n" + aligned(backends, 2) + "\nHardware\n" + aligned(parts, 2);
}

std::string devices_json() {
  const Hardware hardware = survey_hardware();
  OrderedJson json = {{"backends", OrderedJson::array()},
                      {"simd_target", hardware.simd_target},
                      {"threads", thread_count({})},
                      {"gpus", OrderedJson::array()}};
  for (const BackendStatus& backend : hardware.backends) {
    json["backends"].push_back(with_usability({{"name", backend.name}}, backend.why_unusable));
  }
  for (const GpuStatus& gpu : hardware.gpus) {
    json["gpus"].push_back(with_usability({{"number", gpu.number},
                                           {"name", gpu.name},
                                           {"capability", gpu.capability},
                                           {"memory_bytes", gpu.memory_bytes}},
                                          gpu.why_unusable));
  }
  return json_text(json);
}

}  // namespace evinet
