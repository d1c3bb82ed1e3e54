#include "committee/local_terms.hpp"

#include "committee/local_fit.hpp"
#include "run/group_fit.hpp"

namespace evinet {
namespace {

/// The rows that have one output, and what the panel makes of them.
struct Residuals {
  std::vector<int> rows;
  std::vector<double> errors;  ///< As changes of eta.
  std::vector<double> scales;
};

void add_member(const TrainingSet& set, const Panel& panel, const Member& member, const MemberRows& at, int k,
                Residuals& own) {
  const Law law = set.numbers->laws[k];
  // Only a named group is known again in a prediction, where its effect is added.
  const bool named = set.data.groups && !set.group_of_level->empty();
  for (int place = 0; const int row : own.rows) {
    const Observation observed = set.numbers->observed.at(row, k);
    const Component part = member_component(panel.committee, member, law, at, row, k, observed,
                                            named ? (*set.data.groups)[row] : kNewGroup);
    const double value = law == Law::log_normal ? std::log(observed.value) : observed.value;
    own.errors[place] += member.share * (adds_noise(law) ? value - part.location : value / std::exp(part.location) - 1);
    own.scales[place++] += member.share * noise_scale(law, part);
  }
}

}  // namespace

void add_local_terms(const Found& found, const Encoding& encoding, double effort, Panel& panel) {
  Run& run = found.search.run;
  // Members know the groups of the rows that they were fitted on.
  const TrainingSet set =
      found.all.data.groups ? found.search.set : found.all.first(most_local_rows(found.all.inputs()));
  std::vector<Residuals> outputs(set.outputs());
  for (int k = 0; Residuals & own : outputs) {
    const bool takes = takes_local_term(set.numbers->laws[k]) && !set.numbers->observed.censors(k);
    for (int row = 0; takes && row < set.rows(); ++row) {
      if (set.count(row, k) > 0) own.rows.push_back(row);
    }
    own.scales = own.errors = std::vector<double>(own.rows.size());
    ++k;
  }
  for (const MemberCandidate& candidate : panel.chosen) {
    if (run.stopped()) return;
    const MemberRows at = member_rows(run, set, candidate.member, panel.committee.rows);
    for (int k = 0; k < set.outputs(); ++k) add_member(set, panel, candidate.member, at, k, outputs[k]);
  }

  std::vector<int> columns;
  columns.reserve(encoding.features.size());
  for (const Feature& feature : encoding.features) columns.push_back(feature.column);
  panel.local.resize(set.outputs());
  for (int k = 0; k < set.outputs(); ++k) {
    auto& [rows, residuals, scales] = outputs[k];
    std::vector<int> copies;
    std::vector<int> groups;
    for (int place = 0; const int row : rows) {
      residuals[place] /= scales[place];
      if (!std::isfinite(residuals[place])) residuals[place] = 0;
      if (set.copies) copies.push_back((*set.copies)[row]);
      if (set.data.groups) groups.push_back((*set.data.groups)[row]);
      ++place;
    }
    std::optional<LocalFit> fit = fit_local_term({select_rows(*set.data.inputs, rows), columns, residuals, copies,
                                                  groups, [&] { return run.stopped(); }, run.threads(), effort});
    if (!fit) continue;
    panel.committee.local.emplace_back(std::move(fit->term)).output = k;
    panel.local[k].resize(set.rows());
    for (int place = 0; const int row : rows) panel.local[k][row] = fit->left_out[place++];
  }
}

}  // namespace evinet
