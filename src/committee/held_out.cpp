#include "committee/held_out.hpp"

#include <cmath>

#include "table/moments.hpp"

namespace evinet {

HeldOut::HeldOut(const TrainingSet& set, int rows) : set_(set), numbers_(*set.numbers), rows_(rows) {
  for (int k = 0; k < set.outputs(); ++k) {
    for (int row = 0; row < rows; ++row) total_ += counts_.emplace_back(set.count(row, k));
  }
}

std::vector<double> HeldOut::densities(const MemberCandidate& candidate, const Committee& committee) const {
  std::vector<double> result;
  result.reserve(values());
  for (int k = 0; k < set_.outputs(); ++k) {
    Distribution distribution = distribution_of(candidate, committee, k);
    for (int row = 0; row < rows_; ++row) {
      const double log_density =
          distribution.of(component(candidate, committee, row, k)).log_density(numbers_.observed.at(row, k));
      result.push_back(std::exp(std::fmax(log_density + log_unit(row, k), kLeastLogLikelihood)));
    }
  }
  return result;
}

double HeldOut::mean_log(const std::vector<double>& densities) const {
  double sum = 0;
  for (int i = 0; i < values(); ++i) sum += counts_[i] * std::log(densities[i]);
  return sum / total_;
}

std::vector<double> HeldOut::densities(const Panel& panel) const {
  std::vector<double> sums(values(), 0.0);
  for (const MemberCandidate& candidate : panel.chosen) {
    const std::vector<double> own = densities(candidate, panel.committee);
    for (int i = 0; i < values(); ++i) sums[i] += candidate.member.share * own[i];
  }
  return sums;
}

std::vector<double> HeldOut::error_weights(std::span<const MemberCandidate> candidates) const {
  std::vector<bool> varies(set_.outputs());
  for (int k = 0; k < set_.outputs(); ++k) varies[k] = moments_of(numbers_.observed.values.column(k)).varies;
  std::vector<double> weights(values());
  for (int i = 0; i < values(); ++i) {
    if (counts_[i] == 0 || !varies[i / rows_] || numbers_.observed.at(i % rows_, i / rows_).side != Side::exact)
      continue;
    double noise = 0;
    for (const MemberCandidate& own : candidates) noise += own.member.share * moments(own, i).noise_variance;
    if (noise > 0) weights[i] = std::sqrt(counts_[i] / noise);
  }
  return weights;
}

std::vector<double> HeldOut::errors(const MemberCandidate& candidate, std::span<const double> weights) const {
  std::vector<double> result(values());
  for (int i = 0; i < values(); ++i) {
    if (weights[i] > 0)
      result[i] = weights[i] * (moments(candidate, i).mean - numbers_.observed.at(i % rows_, i / rows_).value);
  }
  return result;
}

LeaveOneOut HeldOut::estimate(const Panel& panel) const {
  LeaveOneOut result;
  std::vector<Component> mixture(panel.chosen.size());
  for (int k = 0; k < set_.outputs(); ++k) {
    Distribution distribution = distribution_of(panel.chosen.front(), panel.committee, k);
    double squares = 0;
    double noise = 0;
    double exact = 0;
    for (int row = 0; row < rows_; ++row) {
      const double count = set_.count(row, k);
      if (count == 0) continue;
      for (int index = 0; const MemberCandidate& candidate : panel.chosen) {
        Component& part = mixture[index++] = component(candidate, panel.committee, row, k);
        if (!panel.local.empty() && row < panel.local[k].size())
          part = with_local(numbers_.laws[k], part, panel.local[k][row]);
        part.share = candidate.member.share;
      }
      const Observation observed = numbers_.observed.at(row, k);
      const double log_density = distribution.of(mixture).log_density(observed);
      result.log_likelihood += count * std::fmax(log_density, kLeastLogLikelihood - log_unit(row, k)) / total_;
      if (observed.side != Side::exact) continue;
      squares += count * square(distribution.moments().mean - observed.value);
      noise += count * distribution.moments().noise_variance;
      exact += count;
    }
    result.rmse.push_back(std::sqrt(squares / exact));
    result.noise_sd.push_back(std::sqrt(noise / exact));
  }
  result.log_likelihood *= set_.outputs();
  return result;
}

Moments HeldOut::moments(const MemberCandidate& candidate, int value) const {
  const int k = value / rows_;
  return Distribution(numbers_.laws[k], 0).of(component(candidate, {}, value % rows_, k)).moments();
}

double HeldOut::log_unit(int row, int k) const {
  const Law law = numbers_.laws[k];
  const Observation observed = numbers_.observed.at(row, k);
  if (observed.side != Side::exact) return 0;
  if (law == Law::student) return std::log(numbers_.scales[k].scale);
  return (law == Law::gamma || law == Law::log_normal) && observed.value > 0 ? std::log(observed.value) : 0;
}

Distribution HeldOut::distribution_of(const MemberCandidate& candidate, const Committee& committee, int k) const {
  return {numbers_.laws[k], tails_of(committee, candidate.member, numbers_.laws[k], k)};
}

Component HeldOut::component(const MemberCandidate& candidate, const Committee& committee, int row, int k) const {
  return member_component(committee, candidate.member, numbers_.laws[k], candidate.left_out, row, k,
                          numbers_.observed.at(row, k));
}

}  // namespace evinet
