#pragma once
#include "model/model_data.hpp"

// The fields of a model file, listed once for reading and writing. Each function calls `field(name, member)` for every
// member that is stored. A change here changes the format: raise kModelFormatVersion and keep the older fixtures.
namespace evinet::stored {

/// Numbers stored as base64.
struct Packed {
  std::vector<double>& values;
};

void fields(Layer& layer, auto&& field) {
  field("units", layer.units);
  field("activation", layer.activation);
  field("sources", layer.sources);
}

void fields(Precision& precision, auto&& field) {
  field("alpha", precision.alpha);
  field("fixed", precision.fixed);
}

void fields(OutputScale& scale, auto&& field) {
  field("offset", scale.offset);
  field("scale", scale.scale);
}

void fields(NoiseModel& noise, auto&& field) {
  field("intercept", noise.intercept);
  field("coefficients", noise.coefficients);
  field("lowest", noise.lowest);
  field("highest", noise.highest);
}

void fields(Member& member, auto&& field) {
  field("layers", member.network.topology);
  field("weights", member.network.weights);
  field("groups", member.network.groups);
  field("precisions", member.network.precisions);
  field("beta", member.network.beta);
  field("share", member.share);
  Packed posterior{member.posterior};
  field("posterior", posterior);
  field("scales", member.scales);
  field("noise", member.noise);
  field("noise_sd", member.noise_sd);
  field("effective_weights", member.effective_weights);
  field("log_evidence", member.log_evidence);
}

void fields(Committee& committee, auto&& field) {
  field("members", committee.members);
  field("degrees_of_freedom", committee.degrees_of_freedom);
  field("noise_factor", committee.noise_factor);
  field("model_factor", committee.model_factor);
}

void fields(Spread& spread, auto&& field) {
  field("best", spread.best);
  field("mean", spread.mean);
  field("worst", spread.worst);
}

void fields(GenerationRecord& generation, auto&& field) {
  field("fitness", generation.fitness);
  field("weights", generation.weights);
}

void fields(NetworkRecord& network, auto&& field) {
  field("shape", network.shape);
  field("weights", network.weights);
  field("hidden_units", network.hidden_units);
  field("log_evidence", network.log_evidence);
  field("fitness", network.fitness);
}

void fields(History& history, auto&& field) {
  field("generations", history.generations);
  field("last_population", history.last_population);
  field("growth", history.growth);
  field("ranking", history.ranking);
}

void fields(LeaveOneOut& estimate, auto&& field) {
  field("rmse", estimate.rmse);
  field("log_likelihood", estimate.log_likelihood);
  field("error_rate", estimate.error_rate);
}

void fields(FitRecord& record, auto&& field) {
  field("options", record.options);
  field("backend", record.backend);
  field("rows", record.rows);
  field("rows_dropped", record.rows_dropped);
  field("networks_trained", record.networks_trained);
  field("seconds", record.seconds);
  field("backend_seconds", record.backend_seconds);
  field("stop_reason", record.stop_reason);
  field("leave_one_out", record.leave_one_out);
  field("notes", record.notes);
  field("warnings", record.warnings);
  field("history", record.history);
}

void fields(ModelData& model, auto&& field) {
  field("encoding", model.encoding);
  field("likelihood", model.likelihood);
  field("best", model.best);
  field("committee", model.committee);
  field("relevance", model.relevance);
  field("fit", model.record);
}

}  // namespace evinet::stored
