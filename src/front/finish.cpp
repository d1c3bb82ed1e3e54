#include "front/finish.hpp"

#include "family/packing.hpp"
#include "network/edit.hpp"
#include "run/relevance.hpp"
#include "run/starts.hpp"

namespace evinet {
namespace {

// Not tuned: a bound on time or memory.
constexpr int kMostRowsForNoise = 4000;

/// With the noise that it leaves on the search's rows.
Candidate measured(const Search& search, const Network& network) {
  TrainJob job = warm_job(search, network);
  job.budget = 0;
  if (search.set.numbers) {
    const double values = search.set.values();
    const double error = search.run.evaluate_one({job.data, &job.network, {.gradient = true}}).data_error;
    job.network.beta = updated_beta(std::min<double>(live_weight_count(network), values / 2), error, values);
  }
  return score(search.run.train({&job, 1}, {.retraining = true}).front(), search.set, search.scoring);
}

std::optional<ScoredCommittee> with_noise(const Search& search, const Candidate& candidate, const NoiseRules& noise) {
  // The teacher's probabilities were moderated already, so a classifier needs no posterior.
  if (!search.set.numbers) {
    const Member member{.network = candidate.network(),
                        .effective_weights = candidate.trained.evidence.gamma,
                        .log_evidence = candidate.log_evidence};
    return ScoredCommittee{{.members = {member}}};
  }
  std::optional<MemberCandidate> member = fit_taught(search, candidate, noise);
  if (!member) return std::nullopt;
  // Its posterior is that of a network fitted to the noise, which it was not, so there is no call to widen it.
  return alone(search.set, std::move(*member), noise.kind, false);
}

/// Makes it read the first few features, and at least `fewest`, as a model's networks do.
void spread_inputs(SizedNetwork& own, std::span<const int> features, int fewest) {
  std::vector<int> inputs(std::max(fewest, features.empty() ? 0 : features.back() + 1), -1);
  for (int input = 0; const int feature : features) inputs[feature] = input++;
  const auto spread = [&](std::vector<double>& values) {
    std::vector<double> all(inputs.size());
    for (int input = 0; const int feature : features) all[feature] = values[input++];
    all.insert(all.end(), values.begin() + std::ssize(features), values.end());
    values = std::move(all);
  };
  spread(own.relevance);
  Committee committee = packed(std::move(own.alone.committee));
  Member& member = committee.members.front();
  member.network = with_inputs(member.network, inputs);
  for (NoiseModel* noise : varying_noise(member)) spread(noise->coefficients);
  own.alone.committee = *unpacked(std::move(committee));
}

}  // namespace

TrainingSet with_first_features(const Found& found, int features) {
  TrainingSet set = found.search.set;
  if (features == set.inputs()) return set;
  Matrix inputs(set.rows(), features);
  for (const std::vector<int>& some : row_chunks(set.rows(), found.all.all_features))
    put_rows(first_columns(found.all.every_feature(some), features), some.front(), inputs);
  set.data.inputs = std::make_shared<Matrix>(std::move(inputs));
  return set;
}

std::optional<SizedNetwork> finish_pupil(const Findings& findings, const TrainingSet& rows, const Pupil& pupil) {
  const Found& found = findings.found;
  Search search = found.search.on(rows);
  search.set.data.inputs = pupil.view_of(rows).inputs;
  const Candidate candidate = measured(search, pupil.network);
  if (!std::isfinite(candidate.log_evidence)) return std::nullopt;
  // Groups' terms are stored by their numbers in the search's rows.
  if (!rows.data.groups) search.set = search.set.first(std::min(rows.rows(), kMostRowsForNoise));
  std::optional<ScoredCommittee> committee = with_noise(search, candidate, findings.noise);
  if (!committee) return std::nullopt;
  SizedNetwork own{.alone = std::move(*committee),
                   .relevance = input_relevance(search.run, search.set.data, pupil.network),
                   .taught = true};
  spread_inputs(own, pupil.features, found.all.inputs());
  add_group_levels(search.run, found.all, rows.rows(), own.alone.committee);
  return own;
}

}  // namespace evinet
