#pragma once
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "evinet/metrics.hpp"
#include "evinet/model.hpp"

// The result of one run is a model file with one more field, "run", so every command that takes a model takes it.
// That of a failed run has only "run" and the checksum.
namespace evinet {

constexpr int kResultFormatVersion = 1;

struct RunRecord {
  std::string key;
  std::string identity;  ///< The JSON from which the key is made.
  std::string version;   ///< Of Evinet.
  std::string hardware;
  std::string started;  ///< UTC, as in 2024-05-01T12:00:00Z.
  std::vector<Score> scores;
  std::vector<std::string> warnings;  ///< From reading and scoring. Those from fitting are in the model.
  std::string error;                  ///< Why there is no model.
  std::optional<Model> model;
};

enum class RunStatus { ok, failed, missing };
inline constexpr std::array<std::string_view, 3> kRunStatusNames = {"ok", "failed", "missing"};

[[nodiscard]] inline RunStatus status_of(const std::optional<RunRecord>& result) {
  if (!result) return RunStatus::missing;
  return result->model ? RunStatus::ok : RunStatus::failed;
}

[[nodiscard]] std::string result_text(const RunRecord& record);

/// Nothing if `text` is damaged, or is not the result of the run `key`.
/// Throws InputError, which starts with `name`, if it is whole but of a newer format.
[[nodiscard]] std::optional<RunRecord> parse_result(std::string_view text, std::string_view key, std::string_view name);

}  // namespace evinet
