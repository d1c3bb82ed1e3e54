#include "committee/weighting.hpp"

#include <algorithm>
#include <cmath>

namespace evinet {
namespace {

// Tuned on classes.
/// Nats of fitness for each factor e in a member's share.
constexpr double kShareTemperature = 30;
constexpr double kCommitteeModeration = 0.1;

LeaveOneOut score_held_out_classes(const Matrix& probabilities, const TrainingSet& set) {
  double total = 0;
  for (int row = 0; row < probabilities.rows; ++row) total += set.count(row);
  LeaveOneOut result;
  for (int row = 0; row < probabilities.rows; ++row) {
    const double right = probabilities(row, *encoded_class(*set.data.targets, row));
    bool wrong = false;
    for (int label = 0; label < probabilities.cols; ++label) wrong = wrong || probabilities(row, label) > right;
    result.log_likelihood += set.count(row) * std::log(std::max(right, kLeastProbability)) / total;
    result.error_rate += wrong ? set.count(row) / total : 0.0;
  }
  return result;
}

}  // namespace

ScoredCommittee class_shares(const TrainingSet& set, std::span<const MemberCandidate> candidates) {
  Committee committee{.model_factor = candidates.size() == 1 ? 1.0 : kCommitteeModeration};
  const double top = std::ranges::max(candidates, {}, &MemberCandidate::fitness).fitness;
  double shares = 0;
  for (const MemberCandidate& candidate : candidates) {
    shares += committee.members.emplace_back(candidate.member).share =
        std::exp(std::max((candidate.fitness - top) / kShareTemperature, -30.0));
  }
  Matrix held_out(candidates.front().left_out.outputs.rows, std::max(set.outputs(), 2));
  std::vector<double> own(held_out.cols);
  for (int index = 0; index < candidates.size(); ++index) {
    for (int row = 0; row < held_out.rows; ++row) {
      class_probabilities(set.data.likelihood, candidates[index].left_out.outputs, candidates[index].left_out.variance,
                          row, committee.model_factor, own);
      for (int label = 0; label < own.size(); ++label) {
        held_out(row, label) += own[label] * committee.members[index].share / shares;
      }
    }
  }
  return {std::move(committee), score_held_out_classes(held_out, set)};
}

ScoredCommittee class_samples(const Search& search, std::span<const SharedCandidate> samples) {
  const TrainingSet& set = search.set;
  // Unbounded, these weights have an infinite variance.
  const double largest_weight = std::sqrt(samples.size()) * 10;
  Committee committee;
  Matrix held_out(set.rows(), std::max(set.outputs(), 2));
  std::vector<double> weights(set.rows(), 0.0);
  std::vector<double> own(held_out.cols);
  const auto outputs_of = [&](const SharedCandidate& sample) {
    return search.run.evaluate_one({set.data, &sample->network(), {.outputs = true}}).outputs;
  };
  const auto left_with = [&](int row) { return set.data.groups ? (*set.data.groups)[row] : row; };
  const auto errors_of = [&](const Matrix& outputs) {
    std::vector<double> errors(set.rows());
    for (int row = 0; row < set.rows(); ++row) {
      errors[left_with(row)] += likelihood_of_row(set.data, row, row_values(outputs, row)).error();
    }
    return errors;
  };
  // One row's likelihood is near 1 at best. A group's is measured from its best sample's.
  std::vector<double> least(set.rows(), set.data.groups ? -kUnfit : 0);
  for (const SharedCandidate& sample : samples.first(set.data.groups ? samples.size() : 0)) {
    std::ranges::transform(errors_of(outputs_of(sample)), least, least.begin(), smaller<double>);
  }
  for (const SharedCandidate& sample : samples) {
    const Matrix outputs = outputs_of(sample);
    const std::vector<double> errors = errors_of(outputs);
    for (int row = 0; row < set.rows(); ++row) {
      class_probabilities(set.data.likelihood, outputs, {}, row, 0, own);
      const double weight = std::min(std::exp(errors[left_with(row)] - least[left_with(row)]), largest_weight);
      weights[row] += weight;
      for (int label = 0; label < own.size(); ++label) held_out(row, label) += weight * own[label];
    }
    committee.members.push_back({.network = sample->network()});
  }
  for (int label = 0; label < held_out.cols; ++label) {
    for (int row = 0; row < held_out.rows; ++row) held_out(row, label) /= weights[row];
  }
  return {std::move(committee), score_held_out_classes(held_out, set)};
}

}  // namespace evinet
