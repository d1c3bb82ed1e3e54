#pragma once
#include "model/model_file.hpp"
#include "table/dates.hpp"

// The fields of a model file, listed once for reading and writing. A field is one line in its struct's `fields`:
//
//   field("key", member);           Required. Only the fields that a struct began with may be.
//   field("key", member, default);  A file without it gets the default, and it is written only if it differs from that.
//
// An older Evinet skips a field that it does not know. If it would then predict wrongly, raise kModelFormatVersion.
namespace evinet::stored {

/// Doubles stored as base64, as every list of floats is.
struct Packed {
  std::vector<double>& values;
};

// The stored name of each value of an enumeration; empty past the last one.

constexpr std::string_view name(Likelihood likelihood) {
  switch (likelihood) {
    case Likelihood::gaussian:
      return "gaussian";
    case Likelihood::bernoulli:
      return "bernoulli";
    case Likelihood::softmax:
      return "softmax";
  }
  return {};
}

std::string_view name_in(const auto& names, auto value) {
  return static_cast<int>(value) < names.size() ? names[static_cast<int>(value)] : std::string_view();
}
inline std::string_view name(Profile profile) { return name_in(std::array{"gaussian", "matern"}, profile); }
inline std::string_view name(Activation activation) { return activation_name(activation); }
inline std::string_view name(StopReason reason) { return name_in(kStopReasonNames, reason); }
inline std::string_view name(ColumnKind kind) { return name_in(kColumnKindNames, kind); }
inline std::string_view name(ColumnRole role) {
  return name_in(std::array{"input", "target", "sigma", "left_out", "exposure", "group", "weight"}, role);
}
inline std::string_view name(TargetKind kind) { return name_in(kTargetKindNames, kind); }
inline std::string_view name(FeatureKind kind) { return name_in(kFeatureKindNames, kind); }
inline std::string_view name(DateOrder order) { return order <= DateOrder::ymd ? date_order_name(order) : ""; }

void fields(Matrix& matrix, auto&& field) {
  field("rows", matrix.rows);
  field("columns", matrix.cols);
  field("values", Packed{matrix.values});
}

void fields(SourceColumn& column, auto&& field) {
  field("name", column.name);
  field("kind", column.kind);
  field("role", column.role);
  field("reason", column.reason);
  field("levels", column.levels);
  field("missing", column.missing);
  field("date_order", column.date_order);
  field("verbatim", column.verbatim, false);
}

/// Those that a feature and a target share.
void scaling_fields(auto& scaled, auto&& field) {
  field("logarithm", scaled.logarithm);
  field("centre", scaled.centre);
  field("scale", scaled.scale);
  field("minimum", scaled.minimum);
  field("maximum", scaled.maximum);
}

void fields(Feature& feature, auto&& field) {
  field("column", feature.column);
  field("kind", feature.kind);
  field("level", feature.level);
  field("imputed", feature.imputed);
  scaling_fields(feature, field);
}

void fields(Target& target, auto&& field) {
  field("name", target.name);
  field("classes", target.classes);
  scaling_fields(target, field);
  field("kind", target.kind, TargetKind::real);
  field("knee", target.knee, 0);
  field("leftover", target.leftover, 0);
}

void fields(Encoding& encoding, auto&& field) {
  field("columns", encoding.columns);
  field("features", encoding.features);
  field("targets", encoding.targets);
  field("sigma", encoding.sigma);
  field("sigma_rms", encoding.sigma_rms);
  field("missing_codes", encoding.missing_codes, {});
  field("typical_exposure", encoding.typical_exposure, 1);
  field("loadings", encoding.loadings, {});
  field("noise_knee", encoding.noise_knee, 0);
}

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
  field("knee", scale.knee, 0);
}

void fields(NoiseModel& noise, auto&& field) {
  field("intercept", noise.intercept);
  field("coefficients", noise.coefficients);
  field("lowest", noise.lowest);
  field("highest", noise.highest);
  field("even_share", noise.even_share, 0);
}

void fields(Bump& bump, auto&& field) {
  field("share", bump.share);
  field("location", bump.location);
  field("variance", bump.variance);
}

void fields(NoiseShape& shape, auto&& field) {
  field("bumps", shape.bumps, {});
  field("zero", shape.zero, {});
  field("one", shape.one, {});
}

void fields(GroupTerms& terms, auto&& field) {
  field("variance", terms.variance);
  field("effects", Packed{terms.effects});
  field("overlaps", Packed{terms.overlaps});
  field("doubts", Packed{terms.doubts});
}

void fields(GroupLogits& logits, auto&& field) {
  field("gains", Packed{logits.gains});
  field("effects", Packed{logits.effects});
}

void fields(KernelOutput& output, auto&& field) {
  field("profile", output.kernel.profile);
  field("ends", output.kernel.ends);
  field("rates", output.kernel.rates);
  field("shares", output.kernel.shares);
  field("input_bends", output.input_bends);
  field("bend", output.bend);
  field("centre", output.centre);
  field("scale", output.scale);
  field("weights", Packed{output.weights});
  field("factor", Packed{output.factor});
}

void fields(WideInput& input, auto&& field) {
  field("features", input.features);
  field("loadings", Packed{input.loadings});
  field("knots", input.knots);
}

void fields(Draws& draws, auto&& field) {
  field("inputs", draws.inputs);
  field("networks", draws.networks);
}

void fields(LocalTrust& trust, auto&& field) {
  field("strength", trust.strength);
  field("nugget", trust.nugget);
}

void fields(LocalTerm& term, auto&& field) {
  field("output", term.output);
  field("rows", term.rows);
  field("residuals", Packed{term.residuals});
  field("counts", Packed{term.counts});
  field("lengths", term.lengths);
  field("near", term.near);
  field("same", term.same);
}

void fields(Member& member, auto&& field) {
  field("layers", member.network.topology);
  field("weights", member.network.weights);
  field("groups", member.network.groups);
  field("precisions", member.network.precisions);
  field("beta", member.network.beta);
  field("share", member.share);
  field("posterior", Packed{member.posterior});
  field("scales", member.scales);
  field("noise", member.noise);
  field("noise_sd", member.noise_sd);
  field("effective_weights", member.effective_weights);
  field("log_evidence", member.log_evidence);
  field("shapes", member.shapes, {});
  field("group_terms", member.groups, {});
  field("kernels", member.kernels, {});
  field("draws", member.draws, {});
}

void fields(Committee& committee, auto&& field) {
  field("members", committee.members);
  field("degrees_of_freedom", committee.degrees_of_freedom);
  field("noise_factor", committee.noise_factor);
  field("model_factor", committee.model_factor);
  field("group_logits", committee.groups, {});
  field("rows", committee.rows, {});
  field("local", committee.local, {});
  field("target_factors", committee.target_factors, {});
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
  field("noise_sd", estimate.noise_sd, {});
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
  field("best_leave_one_out", record.best_leave_one_out, {});
  field("tied_inputs", record.tied_inputs, {});
}

void fields(FrontNetwork& network, auto&& field) {
  field("alone", network.packed);
  field("leave_one_out", network.leave_one_out);
  field("relevance", Packed{network.relevance});
}

void fields(ModelData& model, auto&& field) {
  field("encoding", model.encoding);
  field("likelihood", model.likelihood);
  field("best", model.best);
  field("committee", model.committee);
  field("relevance", model.relevance);
  field("fit", model.record);
  field("front", model.front, {});
}

}  // namespace evinet::stored
