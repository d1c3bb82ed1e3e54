#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "evinet/model.hpp"
#include "evinet/option_table.hpp"
#include "model/model_file.hpp"
#include "model/model_words.hpp"
#include "model/predictive.hpp"
#include "network/topology.hpp"

namespace evinet {
namespace {

constexpr std::size_t kRunnersUp = 8;

std::string unit_label(const Encoding& encoding, const Topology& topology, int layer, int unit) {
  if (layer < 0) return "bias";
  if (layer == 0) return feature_name(encoding, unit);
  if (layer < topology.count - 1) return fmt::format("h{}.{}", layer, unit + 1);
  if (!encoding.classifies()) return output_name(encoding, unit);
  const Target& target = encoding.targets.front();
  return target.name + "=" + target.classes[topology.outputs() == 1 ? 1 : unit];
}

void describe_best(const ModelData& model, Summary& summary) {
  const Member& best = model.best.members.front();
  const Topology& topology = best.network.topology;
  summary.shape = describe(topology);
  for (int to = 0; to < topology.count; ++to) {
    summary.layers.push_back({topology.layers[to].units, std::string(activation_name(topology.layers[to].activation))});
    for (int from = 0; from < to; ++from) {
      if (topology.connected(from, to)) summary.connections.emplace_back(from, to);
    }
  }
  for_each_weight(topology, [&](const WeightPlace& place) {
    if (best.network.pruned(place.index)) return;
    summary.weight_values.push_back({unit_label(model.encoding, topology, place.from_layer, place.from_unit),
                                     unit_label(model.encoding, topology, place.to_layer, place.to_unit),
                                     best.network.weights[place.index]});
  });
  summary.weights = live_weight_count(best.network);
  summary.hidden_units = topology.hidden_units();
  summary.effective_weights = best.effective_weights;
  summary.log_evidence = best.log_evidence;
  summary.noise_sd = best.noise_sd;
}

std::vector<Score> relevance_by_column(const ModelData& model) {
  const Encoding& encoding = model.encoding;
  std::vector<double> sums(encoding.columns.size());
  for (std::size_t feature = 0; feature < model.relevance.size(); ++feature) {
    sums[encoding.features[feature].column] += model.relevance[feature];
  }
  std::vector<Score> relevance;
  for (std::size_t column = 0; column < sums.size(); ++column) {
    const SourceColumn& source = encoding.columns[column];
    if (source.role == ColumnRole::input) relevance.push_back({source.name, sums[column]});
  }
  std::stable_sort(relevance.begin(), relevance.end(), [](const auto& a, const auto& b) { return a.value > b.value; });
  return relevance;
}

std::vector<Score> leave_one_out_scores(const LeaveOneOut& estimate) {
  if (estimate.rmse.empty()) return {{"error_rate", estimate.error_rate}, {"log_loss", -estimate.log_likelihood}};
  const double sum = std::accumulate(estimate.rmse.begin(), estimate.rmse.end(), 0.0);
  return {{"rmse", sum / static_cast<double>(estimate.rmse.size())}, {"log_likelihood", estimate.log_likelihood}};
}

void describe_run(const FitRecord& record, Summary& summary) {
  summary.rows = record.rows;
  summary.rows_dropped = record.rows_dropped;
  summary.method = option_text(record.options, "method").value_or("");
  summary.backend = record.backend;
  summary.options = record.options;
  summary.networks_trained = record.networks_trained;
  summary.seconds = record.seconds;
  summary.backend_seconds = record.backend_seconds;
  summary.stop_reason = kStopReasonNames.at(static_cast<int>(record.stop_reason));
  summary.notes = record.notes;
  summary.warnings = record.warnings;
  if (record.leave_one_out) {
    summary.leave_one_out = leave_one_out_scores(*record.leave_one_out);
    summary.model_noise_sd = record.leave_one_out->noise_sd;
  }
  if (record.best_leave_one_out) summary.best_leave_one_out = leave_one_out_scores(*record.best_leave_one_out);
  std::set<std::string_view> shapes = {summary.shape};
  for (const NetworkRecord& other : record.history.ranking) {
    if (summary.runners_up.size() == kRunnersUp) break;
    if (!shapes.insert(other.shape).second) continue;
    summary.runners_up.push_back({other.shape, other.weights, other.hidden_units, other.log_evidence, other.fitness});
  }
}

}  // namespace

Summary Model::summary() const {
  const Encoding& encoding = data_->encoding;
  Summary summary;
  describe_best(*data_, summary);
  describe_run(data_->record, summary);
  for (const FrontNetwork& own : front_of(*data_)) {
    const Member& member = own.member();
    summary.front.push_back({live_weight_count(member.network), describe(member.network.topology), member.log_evidence,
                             own.leave_one_out ? leave_one_out_scores(*own.leave_one_out) : std::vector<Score>()});
  }
  for (const Member& member : choose_predictors(*data_, std::nullopt).members) {
    ++summary.members;
    if (member.draws) {
      summary.samples += static_cast<int>(member.draws->networks.size());
      for (const std::vector<float>& weights : member.draws->networks)
        summary.total_weights += static_cast<int>(weights.size());
    } else if (member.kernels.empty()) {
      summary.total_weights += live_weight_count(member.network);
    } else {
      ++summary.kernel_members;
    }
  }
  summary.stored_rows = data_->committee.stored_rows();
  summary.local_terms = static_cast<int>(data_->committee.local.size());
  summary.has_committee = !data_->committee.members.empty();
  summary.relevance = relevance_by_column(*data_);
  summary.task = family_of(data_->likelihood).task;
  for (const Target& target : encoding.targets) {
    summary.targets.push_back(target.name);
    if (!encoding.classifies()) summary.target_kinds.emplace_back(kTargetKindNames.at(static_cast<int>(target.kind)));
  }
  summary.classes = encoding.targets.front().classes;
  for (int column = 0; column < std::ssize(encoding.columns); ++column) {
    summary.columns.push_back({encoding.columns[column].name, describe_column(encoding, column)});
  }
  return summary;
}

}  // namespace evinet
