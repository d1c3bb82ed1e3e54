#include "prepare/tied_inputs.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace evinet {
namespace {

// Not tuned: a bound on time or memory.
constexpr int kMostTiedRows = 500;
constexpr int kMostTiedFeatures = 48;
constexpr int kMostTiedTerms = 10;

/// An input is tied if the others leave less than this share of its variance.
constexpr double kTiedLeftover = 0.5;

/// The share of term `own` that a few other terms leave, after a charge for choosing each (Foster and George 1994).
/// `gram` holds the terms' correlations, and zeros for those that may not be used.
double leftover_of(Eigen::MatrixXd gram, int own, int rows) {
  const double charge = std::exp(2 * std::log(2.0 * gram.rows()) / rows);
  double least = 1;
  for (int step = 1; step <= std::min(kMostTiedTerms, rows / 3); ++step) {
    Eigen::ArrayXd gains = gram.col(own).array().square() / gram.diagonal().array().max(1e-6);
    gains[own] = 0;
    int best = 0;
    if (!(gains.maxCoeff(&best) > 1e-9)) break;
    const Eigen::VectorXd column = gram.col(best);
    gram.noalias() -= column * (column.transpose() / std::max(column[best], 1e-6));
    least = std::min(least, gram(own, own) * std::pow(charge, step));
  }
  return least;
}

}  // namespace

std::vector<int> tied_inputs(const TrainingRows& rows, const Encoding& encoding, std::span<const double> relevance) {
  std::vector<int> features(relevance.size());
  std::iota(features.begin(), features.end(), 0);
  std::erase_if(features, [&](int index) { return encoding.features[index].kind == FeatureKind::missing; });
  std::ranges::stable_sort(features, std::greater(), [&](int index) { return relevance[index]; });
  const int count = std::min(static_cast<int>(features.size()), kMostTiedFeatures);
  const auto sample = std::span(rows.rows).first(std::min(rows.size(), kMostTiedRows));
  const auto size = static_cast<int>(sample.size());

  // Each feature gives two terms: itself and its square.
  Eigen::MatrixXd terms(size, 2 * count);
  for (int j = 0; j < count; ++j) {
    terms.col(j) = Eigen::VectorXd::Map(encode_feature(encoding, features[j], rows.table, sample).data(), size);
    terms.col(count + j) = terms.col(j).array().square();
  }
  for (auto term : terms.colwise()) {
    term.array() -= term.mean();
    term /= std::max(term.norm(), 1e-3);
  }
  const Eigen::MatrixXd gram = terms.transpose().lazyProduct(terms);

  std::set<int> tied;
  for (int j = 0; j < count; ++j) {
    const int column = encoding.features[features[j]].column;
    Eigen::MatrixXd others = gram;
    for (int term = 0; term < 2 * count; ++term) {
      if (term == j || encoding.features[features[term % count]].column != column) continue;
      others.row(term).setZero();
      others.col(term).setZero();
    }
    if (leftover_of(std::move(others), j, size) < kTiedLeftover) tied.insert(column);
  }
  return {tied.begin(), tied.end()};
}

}  // namespace evinet
