#include "ask/front.hpp"

#include <algorithm>
#include <cmath>

namespace evinet {
namespace {

// Not tuned: a bound on time or memory.
constexpr std::size_t kMostBoxes = 300;

struct LossBox {
  Eigen::ArrayXd low, high;
};

/// What is left of the boxes without all that is at least `loss` in every goal.
std::vector<LossBox> without_dominated(const std::vector<LossBox>& boxes, const Eigen::ArrayXd& loss) {
  std::vector<LossBox> left;
  for (LossBox box : boxes) {
    if ((loss >= box.high).any()) {
      left.push_back(box);
      continue;
    }
    for (int goal = 0; goal < loss.size(); ++goal) {
      if (loss[goal] <= box.low[goal]) continue;
      left.push_back(box);
      left.back().high[goal] = box.low[goal] = loss[goal];
    }
  }
  return left;
}

}  // namespace

std::vector<int> undominated(const Eigen::MatrixXd& losses) {
  std::vector<int> kept;
  for (int run = 0; run < losses.cols(); ++run) {
    const auto gaps = (losses.colwise() - losses.col(run)).array();
    if (!((gaps <= 0).colwise().all() && (gaps < 0).colwise().any()).any()) kept.push_back(run);
  }
  return kept;
}

OpenBoxes::OpenBoxes(const Eigen::MatrixXd& losses, const Eigen::VectorXd& reference) : edges(reference.size()) {
  std::vector<LossBox> boxes = {{Eigen::ArrayXd::Constant(reference.size(), -HUGE_VAL), reference}};
  for (const int run : undominated(losses)) {
    if (boxes.size() < kMostBoxes) boxes = without_dominated(boxes, losses.col(run));
  }
  for (const LossBox& box : boxes) {
    for (int goal = 0; std::vector<double> & own : edges) {
      const auto place_of = [&](double edge) {
        if (std::isinf(edge)) return kUnbounded;
        const auto place = static_cast<int>(std::ranges::find(own, edge) - own.begin());
        if (place == own.size()) own.push_back(edge);
        return place;
      };
      sides.push_back({place_of(box.low[goal]), place_of(box.high[goal])});
      ++goal;
    }
  }
}

}  // namespace evinet
