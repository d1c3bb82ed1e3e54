#include "study/result_file.hpp"

#include <limits>

#include "base/json_text.hpp"
#include "base/phrase.hpp"
#include "evinet/error.hpp"
#include "model/model_file.hpp"

namespace evinet {
namespace {

/// `text` as JSON, if it is within the limits of a model file and matches its checksum.
std::optional<nlohmann::json> sealed_json(std::string_view text) {
  try {
    auto resealed = nlohmann::json::parse(with_checksum(text));
    if (resealed == nlohmann::json::parse(text)) return resealed;
    return std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::optional<Model> model_in(std::string_view text) {
  try {
    return Model::from_json(text);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

RunRecord record_of(const nlohmann::json& run) {
  RunRecord record{.key = run.at("key"),
                   .identity = json_text(run.at("identity")),
                   .version = run.at("version"),
                   .hardware = run.at("hardware"),
                   .started = run.at("started"),
                   .warnings = run.at("warnings"),
                   .error = run.at("error")};
  for (const auto& [name, value] : run.at("scores").items()) {
    record.scores.push_back({name, value.is_null() ? std::numeric_limits<double>::quiet_NaN() : value.get<double>()});
  }
  return record;
}

}  // namespace

std::string result_text(const RunRecord& record) {
  const OrderedJson run = {{"format_version", kResultFormatVersion},
                           {"status", record.model ? "ok" : "failed"},
                           {"key", record.key},
                           {"identity", OrderedJson::parse(record.identity)},
                           {"version", record.version},
                           {"hardware", record.hardware},
                           {"started", record.started},
                           {"scores", json_object(record.scores)},
                           {"warnings", record.warnings},
                           {"error", record.error}};
  const std::string rest = record.model ? "," + record.model->to_json().substr(1) : "}";
  return with_checksum("{\"run\":" + json_text(run) + rest);
}

std::optional<RunRecord> parse_result(std::string_view text, std::string_view key, std::string_view name) {
  // Reading the model checks the checksum, which covers the whole file.
  std::optional<Model> model = model_in(text);
  const std::optional<nlohmann::json> json = model ? nlohmann::json::parse(text) : sealed_json(text);
  if (!json) return std::nullopt;
  try {
    const nlohmann::json& run = json->at("run");
    if (run.at("format_version").get<double>() > kResultFormatVersion ||
        json->value("format_version", 0.0) > kModelFormatVersion) {
      throw InputError(phrase("{} was written by a newer Evinet.", name),
                       phrase("Install that, or choose another {out}."));
    }
    RunRecord record = record_of(run);
    if (record.key != key || run.at("status") != (model ? "ok" : "failed")) return std::nullopt;
    record.model = std::move(model);
    return record;
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

}  // namespace evinet
