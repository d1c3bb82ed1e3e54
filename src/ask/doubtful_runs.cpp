#include "ask/doubtful_runs.hpp"

#include <algorithm>

#include "base/phrase.hpp"
#include "base/words.hpp"

namespace evinet {
namespace {

// Tuned on campaigns.
/// In an input's sds: it keeps a rule if the others leave this little of it, and breaks one by this much.
constexpr double kKeptRule = 0.02;
constexpr double kBrokenRule = 0.2;
constexpr int kSpareRuns = 4;

// Not tuned: a bound on time or memory.
constexpr int kMostRunsForRules = 500;

/// An input that is a linear function of those before it in the finished runs, but not in the picked ones.
const Dimension* breaks_a_rule(const Campaign& campaign, const Points& picked) {
  const Eigen::Index done = std::min<Eigen::Index>(campaign.done.cols(), kMostRunsForRules);
  // Orthonormal over the finished runs, which come first.
  std::vector<Eigen::VectorXd> basis{Eigen::VectorXd::Constant(done + picked.cols(), 1 / std::sqrt(done))};
  for (int axis = -1; const Dimension& own : campaign.space.dimensions()) {
    Eigen::VectorXd left(done + picked.cols());
    left.head(done) = campaign.done.row(++axis).head(done);
    left.tail(picked.cols()) = picked.row(axis);
    if (std::ssize(basis) + kSpareRuns > done) break;
    if (own.is_category() || left.hasNaN() || left.head(done).maxCoeff() == left.head(done).minCoeff()) continue;
    const double spread = (left.head(done).array() - left.head(done).mean()).matrix().norm();
    for (const Eigen::VectorXd& other : basis) left -= other.head(done).dot(left.head(done)) * other;
    if (left.head(done).norm() > kKeptRule * spread) {
      basis.emplace_back(left / left.head(done).norm());
    } else if (left.cwiseAbs().maxCoeff() > kBrokenRule * spread / std::sqrt(done) + left.head(done).norm()) {
      return &own;
    }
  }
  return nullptr;
}

}  // namespace

void warn_of_doubtful_runs(const Campaign& campaign, const Points& picked, const Prediction& prediction,
                           std::vector<Phrase>& warnings) {
  if (picked.cols() == 0) return;
  for (int k = 0; const TargetPrediction& target : prediction.targets) {
    const Outcome& outcome = campaign.outcomes[k++];
    if (std::ranges::max(target.upper) < outcome.low || std::ranges::min(target.lower) > outcome.high)
      warnings.push_back(
          phrase("None of these runs is likely to meet {require} on {}. Either that is out of reach, or little is left "
                 "to gain.",
                 in_quotes(target.name)));
  }
  if (const Dimension* tied = campaign.candidate_rows.empty() ? breaks_a_rule(campaign, picked) : nullptr) {
    warnings.push_back(
        phrase("So far {} has followed from the other inputs, as in a mixture, but in these runs it does not. If it "
               "must, say so with {require}.",
               in_quotes(tied->name)));
  }
}

}  // namespace evinet
