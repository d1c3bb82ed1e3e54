#include "front/finish.hpp"

#include "base/parallel.hpp"
#include "family/packing.hpp"
#include "network/edit.hpp"
#include "run/relevance.hpp"
#include "run/starts.hpp"

namespace evinet {
namespace {

// Not tuned: a bound on time or memory.
constexpr int kMostRowsForNoise = 4000;

/// With the noise that each leaves on the search's rows.
std::vector<TaughtNetwork> measured(const Search& search, std::span<const Pupil> pupils) {
  std::vector<TrainJob> jobs;
  std::vector<EvaluateJob> looks;
  for (const Pupil& pupil : pupils) {
    TrainJob& job = jobs.emplace_back(warm_job(search, pupil.network));
    job.data = pupil.view_of(search.set);
    job.budget = 0;
    if (search.set.numbers) looks.push_back({job.data, &pupil.network, {.gradient = true}});
  }
  const double values = search.set.values();
  for (auto job = jobs.begin(); const Evaluation& seen : search.run.evaluate(looks)) {
    Network& network = job++->network;
    network.beta = updated_beta(std::min<double>(live_weight_count(network), values / 2), seen.data_error, values);
  }
  std::vector<TaughtNetwork> networks;
  for (auto job = jobs.begin(); TrainResult & result : search.run.train(jobs, {.retraining = true}))
    networks.push_back({score(std::move(result), search.set, search.scoring), job++->data.inputs});
  return networks;
}

std::vector<std::optional<ScoredCommittee>> with_noise(const Search& search, std::span<const TaughtNetwork> networks,
                                                       const NoiseRules& noise) {
  std::vector<std::optional<MemberCandidate>> members;
  if (search.set.numbers) members = fit_taught(search, networks, noise);
  std::vector<std::optional<ScoredCommittee>> committees(networks.size());
  parallel_for(static_cast<int>(networks.size()), search.run.threads(), [&](int index, int) {
    const Candidate& candidate = networks[index].candidate;
    if (!std::isfinite(candidate.log_evidence)) return;
    if (!search.set.numbers) {
      // The teacher's probabilities were moderated already, so a classifier needs no posterior.
      const Member member{.network = candidate.network(),
                          .effective_weights = candidate.trained.evidence.gamma,
                          .log_evidence = candidate.log_evidence};
      committees[index] = {{.members = {member}}};
    } else if (members[index]) {
      // Its posterior is that of a network fitted to the noise, which it was not, so there is no call to widen it.
      committees[index] = alone(search.set, std::move(*members[index]), noise.kind, false);
    }
  });
  return committees;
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

std::vector<SizedNetwork> finish_pupils(const Findings& findings, const TrainingSet& rows,
                                        std::span<const Pupil> pupils) {
  const Found& found = findings.found;
  Search search = found.search.on(rows);
  const std::vector<TaughtNetwork> taught = measured(search, pupils);
  // Groups' terms are stored by their numbers in the search's rows.
  if (!rows.data.groups) search.set = search.set.first(std::min(rows.rows(), kMostRowsForNoise));
  std::vector<std::optional<ScoredCommittee>> committees = with_noise(search, taught, findings.noise);
  std::vector<SizedNetwork> networks;
  for (int index = 0; index < pupils.size(); ++index) {
    std::optional<ScoredCommittee>& committee = committees[index];
    if (!committee) continue;
    DataView data = search.set.data;
    data.inputs = taught[index].inputs;
    SizedNetwork& own =
        networks.emplace_back(SizedNetwork{.alone = std::move(*committee),
                                           .relevance = input_relevance(search.run, data, pupils[index].network),
                                           .taught = true});
    spread_inputs(own, pupils[index].features, found.all.inputs());
    add_group_levels(search.run, found.all, rows.rows(), own.alone.committee);
  }
  return networks;
}

}  // namespace evinet
