#include "family/mixer.hpp"

namespace evinet {

QueryRows query_of(const PredictionTask& task, const Observations& observed, std::span<const int> rows) {
  QueryRows query{select_rows(task.inputs, rows)};
  for (const int row : rows) {
    query.conditions.push_back(observed.at(row, 0));
    query.groups.push_back(task.groups[row]);
  }
  return query;
}

Mixer::Mixer(const Encoding& encoding, Predictors predictors) : encoding_(encoding), predictors_(predictors) {
  for (const LocalTerm& term : predictors.committee->local) trees_.emplace_back(term.rows, term.lengths);
}

Mixtures Mixer::mix(const QueryRows& query, Doubts doubts) const {
  const Committee& committee = *predictors_.committee;
  const int outputs = encoding_.outputs();
  std::vector<std::vector<LocalEffect>> local(outputs);
  for (int index = 0; const LocalTerm& term : committee.local)
    local[term.output] = local_effects(term, trees_[index++], first_columns(query.inputs, term.rows.cols), 1);

  Mixtures mixed{query.inputs.rows, static_cast<int>(predictors_.members.size())};
  mixed.components.resize(mixed.start(outputs, 0));
  const auto add = [&](int index, const Member& member, double share, MemberRows at) {
    for (int k = 0; k < outputs; ++k) {
      const Law law = law_of(encoding_, k);
      for (int row = 0; row < mixed.rows; ++row) {
        Observation conditions = query.conditions[row];
        if (encoding_.noise_knee > 0)
          conditions.sigma = encoding_.sigma_at(member.scales[k].offset + member.scales[k].scale * at.outputs(row, k));
        Component& part = mixed.components[mixed.start(k, row) + index] =
            member_component(committee, member, law, at, row, k, conditions, query.groups[row]);
        if (!local[k].empty()) part = with_local(law, part, local[k][row]);
        part.share = share;
      }
    }
    mixed.tangents.push_back(std::move(at.tangents));
  };
  for_each_member(predictors_, Likelihood::gaussian, query.inputs, doubts, add);
  return mixed;
}

Distribution Mixer::distribution_of(int k) const {
  const Law law = law_of(encoding_, k);
  return {law, tails_of(*predictors_.committee, predictors_.members.front(), law, k)};
}

}  // namespace evinet
