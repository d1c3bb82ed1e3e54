#include "ask/function_draws.hpp"

#include "ask/picks.hpp"
#include "family/family.hpp"

namespace evinet {
namespace {

using Eigen::MatrixXd;

/// The weights of a member's tangents, for `count` draws. Samples of a wide network take turns.
MatrixXd tangent_weights(const Member& member, Eigen::Index tangents, int count, Random random) {
  if (!member.draws) return normals(tangents, count, random);
  MatrixXd weights = MatrixXd::Zero(tangents, count);
  const int first = random.below(static_cast<int>(tangents));
  for (int draw = 0; draw < count; ++draw) weights((first + draw) % tangents, draw) = std::sqrt(tangents);
  return weights;
}

/// Keeps the member's mean even where a local term has moved it past the warp's limit.
double drawn_value(const Belief& belief, Eigen::Index row, double error) {
  const Warp& warp = belief.warp;
  const double centre = belief.centre[row];
  if (warp.link != LinkKind::logarithm) return warp.value(centre + error);
  return belief.mean[row] + warp.value(centre + error) -
         warp.value(centre + warp.side * square(belief.spread[row]) / 2);
}

}  // namespace

FunctionDraws::FunctionDraws(const Encoding& encoding, Predictors predictors, const QueryRows& support, int most_pivots,
                             int count, std::uint64_t seed)
    : encoding_(encoding), predictors_(predictors), count_(count) {
  std::vector<std::vector<Belief>> beliefs;
  if (!encoding.classifies()) beliefs = posterior_.emplace(encoding, predictors).at(support);
  for (int k = 0; k < std::max<int>(std::ssize(beliefs), 1); ++k) {
    // A network's outputs err together, but components are drawn apart, and their sum is scaled.
    const std::uint64_t key = derive_key(seed, encoding.loadings.empty() ? 0 : k);
    Random picker(key);
    picks_.push_back(draws_by_member(predictors.members, count, picker));
    std::vector<Errors>& errors = errors_.emplace_back(predictors.members.size());
    for (int index = 0; index < errors.size(); ++index) {
      const Member& member = predictors.members[index];
      const auto own = static_cast<int>(picks_[k][index].size());
      if (own == 0) continue;
      if (member.kernels.empty()) {
        const Eigen::Index tangents = posterior_     ? beliefs[k][index].doubt->tangents.cols()
                                      : member.draws ? std::ssize(member.draws->networks)
                                                     : member.network.topology.weight_count();
        errors[index].weights = tangent_weights(member, tangents, own, Random(derive_key(key, index)));
        continue;
      }
      DoubtRoot root(*beliefs[k][index].doubt, most_pivots);
      Random random(derive_key(key, index, k));
      MatrixXd weights = normals(root.triangle.rows(), own, random);
      root.triangle.triangularView<Eigen::Lower>().transpose().solveInPlace(weights);
      errors[index] = {-root.pivots.tangents.transpose() * weights, weights, std::move(root.pivots)};
    }
  }
}

std::vector<MatrixXd> FunctionDraws::at(const QueryRows& query) const {
  if (!posterior_) return classes_at(query);
  const std::vector<std::vector<Belief>> beliefs = posterior_->at(query);
  std::vector<MatrixXd> outputs = numbers_from(beliefs);
  if (encoding_.loadings.empty()) return outputs;
  std::vector<Eigen::VectorXd> means;
  for (int c = 0; MatrixXd & own : outputs) own.colwise() -= means.emplace_back(mean_of(beliefs[c++]));
  std::vector<MatrixXd> targets;
  targets.reserve(encoding_.targets.size());
  for (int k = 0; const Target& target : encoding_.targets) {
    MatrixXd& sum = targets.emplace_back(MatrixXd::Constant(query.inputs.rows, count_, target.centre));
    const double gain = std::sqrt(predictors_.committee->target_factor(k));
    for (int c = 0; c < outputs.size(); ++c)
      sum += encoding_.loadings(k, c) * ((gain * outputs[c]).colwise() + means[c]);
    ++k;
  }
  return targets;
}

std::vector<MatrixXd> FunctionDraws::numbers_from(const std::vector<std::vector<Belief>>& beliefs) const {
  std::vector<MatrixXd> outputs;
  for (int k = 0; const std::vector<Belief>& members : beliefs) {
    MatrixXd& values = outputs.emplace_back(members.front().mean.size(), count_);
    for (int index = 0; index < members.size(); ++index) {
      const std::vector<int>& draws = picks_[k][index];
      if (draws.empty()) continue;
      const Belief& belief = members[index];
      const Errors& own = errors_[k][index];
      MatrixXd errors = belief.doubt->tangents * own.weights;
      if (own.pivot_weights.size() > 0) errors += belief.doubt->prior(own.pivots) * own.pivot_weights;
      errors.array().colwise() *= belief.doubt->gains(belief.spread);
      for (int draw = 0; draw < draws.size(); ++draw) {
        for (int row = 0; row < values.rows(); ++row)
          values(row, draws[draw]) = drawn_value(belief, row, errors(row, draw));
      }
    }
    ++k;
  }
  return outputs;
}

std::vector<MatrixXd> FunctionDraws::classes_at(const QueryRows& query) const {
  const Likelihood likelihood = likelihood_for(encoding_);
  const int rows = query.inputs.rows;
  const int outputs = encoding_.outputs();
  std::vector<MatrixXd> chances(outputs, MatrixXd(rows, count_));
  std::vector<double> own(std::max(outputs, 2));
  const auto add = [&](int index, const Member& member, double, const MemberRows& at) {
    const double factor = member.draws ? 1 : std::sqrt(predictors_.committee->model_factor);
    for (int place = 0; const int draw : picks_.front()[index]) {
      Matrix logits = at.outputs;
      for (int k = 0; const Matrix& tangents : at.tangents) {
        Eigen::VectorXd::Map(logits.column(k++).data(), rows) +=
            factor * MatrixXd::Map(tangents.values.data(), rows, tangents.cols) *
            errors_.front()[index].weights.col(place);
      }
      for (int row = 0; row < rows; ++row) {
        class_probabilities(likelihood, logits, {}, row, 0, own);
        for (int k = 0; k < outputs; ++k) chances[k](row, draw) = own[outputs == 1 ? 1 : k];
      }
      ++place;
    }
  };
  for_each_member(predictors_, likelihood, query.inputs, Doubts::tangents, add);
  return chances;
}

}  // namespace evinet
