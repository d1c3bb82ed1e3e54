// Summaries and metrics as JSON. Users' scripts rely on these names.
#include "base/json_text.hpp"
#include "evinet/option_table.hpp"
#include "evinet/summary.hpp"

namespace evinet {

// The JSON library finds these by their name, so they cannot be in an unnamed namespace.

static void to_json(OrderedJson& json, const Summary::LayerInfo& layer) {
  json = {{"units", layer.units}, {"activation", layer.activation}};
}

static void to_json(OrderedJson& json, const Summary::Weight& weight) {
  json = {{"from", weight.from}, {"to", weight.to}, {"value", weight.value}};
}

static void to_json(OrderedJson& json, const Summary::Column& column) {
  json = {{"name", column.name}, {"treatment", column.treatment}};
}

static void to_json(OrderedJson& json, const Summary::Candidate& other) {
  json = {{"shape", other.shape},
          {"weights", other.weights},
          {"hidden_units", other.hidden_units},
          {"log_evidence", other.log_evidence},
          {"fitness", other.fitness}};
}

static OrderedJson object_or_null(const std::vector<Score>& scores) {
  return scores.empty() ? OrderedJson() : json_object(scores);
}

static void to_json(OrderedJson& json, const Summary::Size& size) {
  json = {{"weights", size.weights},
          {"shape", size.shape},
          {"log_evidence", size.log_evidence},
          {"leave_one_out", object_or_null(size.leave_one_out)}};
}

static void to_json(OrderedJson& json, const TargetMetrics& target) {
  json = {{"name", target.name}};
  json.update(json_object(scores(target)));
}

std::string to_json(const Summary& summary) {
  OrderedJson json;
  json["task"] = summary.task;
  json["method"] = summary.method;
  json["backend"] = summary.backend;
  json["targets"] = summary.targets;
  json["target_kinds"] = summary.target_kinds;
  json["classes"] = summary.classes;
  json["rows"] = summary.rows;
  json["rows_dropped"] = summary.rows_dropped;
  json["shape"] = summary.shape;
  json["weights"] = summary.weights;
  json["hidden_units"] = summary.hidden_units;
  json["effective_weights"] = summary.effective_weights;
  json["log_evidence"] = summary.log_evidence;
  json["noise_sd"] = summary.noise_sd;
  json["layers"] = summary.layers;
  json["connections"] = summary.connections;
  json["members"] = summary.members;
  json["total_weights"] = summary.total_weights;
  json["relevance"] = json_object(summary.relevance);
  json["leave_one_out"] = object_or_null(summary.leave_one_out);
  json["networks_trained"] = summary.networks_trained;
  json["seconds"] = summary.seconds;
  json["backend_seconds"] = summary.backend_seconds;
  json["stop_reason"] = summary.stop_reason;
  json["notes"] = summary.notes;
  json["warnings"] = summary.warnings;
  json["columns"] = summary.columns;
  json["options"] = OrderedJson::parse(options_to_json(summary.options));
  json["runners_up"] = summary.runners_up;
  json["weight_values"] = summary.weight_values;
  json["stored_rows"] = summary.stored_rows;
  json["kernel_members"] = summary.kernel_members;
  json["local_terms"] = summary.local_terms;
  json["has_committee"] = summary.has_committee;
  json["samples"] = summary.samples;
  json["model_noise_sd"] = summary.model_noise_sd;
  json["best_leave_one_out"] = object_or_null(summary.best_leave_one_out);
  json["front"] = summary.front;
  return json_text(json);
}

std::string to_json(const Metrics& metrics) {
  OrderedJson json;
  json["task"] = metrics.classes ? "classification" : "regression";
  json["rows"] = metrics.rows;
  json["rows_dropped"] = metrics.rows_dropped;
  json["rows_extrapolating"] = metrics.rows_extrapolating;
  json.update(json_object(scores(metrics)));
  if (metrics.classes) {
    json["classes"] = metrics.classes->labels;
    json["confusion"] = metrics.classes->confusion;
    json["rows_unknown_class"] = metrics.classes->rows_unknown_class;
  } else {
    json["level"] = metrics.level;
    json["targets"] = metrics.targets;
  }
  json["warnings"] = metrics.warnings;
  return json_text(json);
}

}  // namespace evinet
