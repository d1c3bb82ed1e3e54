#include "front/lesson.hpp"

#include <numeric>

#include "base/parallel.hpp"
#include "family/mixer.hpp"
#include "rules/random.hpp"
#include "table/moments.hpp"

namespace evinet {
namespace {

// Tuned on the front.
/// Added to log losses before they are compared, so that classes that are all but certain need no large network.
constexpr double kSlightLogLoss = 0.02;
/// A row is blended with one of so many neighbours. It moves by a share of the way there that lies in this range, or
/// with this chance its numbers too are swapped.
constexpr int kNearestRows = 8;
constexpr double kLeastMove = -0.25;
constexpr double kMostMove = 0.75;
constexpr double kSwapChance = 0.4;
constexpr int kStudyRowsForAnExamRow = 4;
/// The most error that a teacher is taken to have, over the sd of its target.
constexpr double kMostOverSpread = 1.2;

// Not tuned: a bound on time or memory.
constexpr int kMostRowsToCompare = 2000;
constexpr int kRowsInPiece = 512;

/// Training rows with all their features, and new rows among them.
class Blender {
 public:
  Blender(const Found& found, const Encoding& encoding, bool unscreened, int rows) : encoding_(encoding) {
    const TrainingSet& all = found.all;
    std::vector<int> first(std::min({rows, all.rows(), rows_at_once(unscreened ? all.all_features : 1)}));
    std::iota(first.begin(), first.end(), 0);
    const Matrix searched = select_rows(*all.data.inputs, first);
    real_ = unscreened ? all.every_feature(first) : searched;
    const NeighbourTree tree(first_rows(searched, std::min(real_.rows, kMostRowsToCompare)),
                             std::vector(searched.cols, 1.0));
    neighbours_.resize(real_.rows);
    parallel_for_small(real_.rows, found.search.run.threads(),
                       [&](int row) { neighbours_[row] = tree.find(searched, row); });
  }

  [[nodiscard]] int real_rows() const { return real_.rows; }

  /// Those from `first_moved` on are blended. Numbers move along the line to the neighbour, which keeps what ties them
  /// to each other. Any other column is swapped for the neighbour's, or by an even chance stays.
  [[nodiscard]] Matrix rows(std::span<const int> origins, int first_moved, Random random) const {
    Matrix rows = select_rows(real_, origins);
    const int near = std::min(kNearestRows, real_.rows - 1);
    for (int row = std::max(first_moved, 0); row < rows.rows; ++row) {
      const int other = neighbours_[origins[row]].rows[random.between(1, near)];
      const double part = std::lerp(kLeastMove, kMostMove, random.uniform());
      const std::uint64_t key = random.bits();
      const bool swaps = random.chance(kSwapChance);
      for (int col = 0; col < rows.cols; ++col) {
        const Feature& feature = encoding_.features[col];
        const double share = feature.kind == FeatureKind::number && !swaps
                                 ? part
                                 : static_cast<double>(derive_key(key, feature.column) & 1U);
        rows(row, col) = std::lerp(rows(row, col), real_(other, col), share);
      }
    }
    return rows;
  }

 private:
  const Encoding& encoding_;
  Matrix real_;
  std::vector<Neighbours> neighbours_;
};

Matrix raw_targets(Matrix targets, std::span<const OutputScale> scales) {
  for (int k = 0; k < targets.cols; ++k) {
    for (double& value : targets.column(k)) value = scales[k].offset + scales[k].scale * value;
  }
  return targets;
}

}  // namespace

double excess_of(const LeaveOneOut& own, const LeaveOneOut& other) {
  if (own.rmse.empty())
    return std::log((kSlightLogLoss - own.log_likelihood) / (kSlightLogLoss - other.log_likelihood));
  double sum = 0;
  for (int k = 0; k < own.rmse.size(); ++k)
    sum += own.rmse[k] > 0 && other.rmse[k] > 0 ? std::log(own.rmse[k] / other.rmse[k]) : 0;
  return sum / static_cast<double>(own.rmse.size());
}

struct Lesson::Expectation {
  Matrix targets;  ///< For networks to be trained on.
  Matrix means;    ///< Of each target, or the probability of each class.
};

Lesson::Lesson(const Found& found, const Encoding& encoding, const ScoredCommittee& teacher, Size size)
    : all_(found.all), encoding_(encoding), teacher_(teacher) {
  const Blender blender(found, encoding, teacher.committee.has_draws(), size.rows);
  std::vector<int> order(blender.real_rows());
  std::iota(order.begin(), order.end(), 0);
  Random random(derive_key(found.search.seed, Stream::lesson));

  const auto make = [&](int rows, int unmoved) {
    random.shuffle(order);
    Part part{{.data = {.rows = rows, .likelihood = all_.data.likelihood}, .log_scale = all_.log_scale}};
    for (int row = 0; row < rows; ++row) part.origins.push_back(order[row % order.size()]);
    Matrix inputs(rows, size.features);
    Matrix targets(rows, all_.outputs());
    part.means = Matrix(rows, all_.numbers ? targets.cols : std::max(targets.cols, 2));
    const std::uint64_t key = random.bits();
    parallel_for((rows + kRowsInPiece - 1) / kRowsInPiece, found.search.run.threads(), [&](int piece, int) {
      const int first = piece * kRowsInPiece;
      const auto origins = std::span(part.origins).subspan(first, std::min(kRowsInPiece, rows - first));
      Matrix own = blender.rows(origins, unmoved - first, Random(derive_key(key, piece)));
      put_rows(first_columns(own, inputs.cols), first, inputs);
      const Expectation expected = expect(teacher.committee, std::move(own), origins);
      put_rows(expected.targets, first, targets);
      put_rows(expected.means, first, part.means);
    });
    TrainingSet& set = part.set;
    if (all_.raw_targets) set.raw_targets = std::make_shared<Matrix>(raw_targets(targets, all_.numbers->scales));
    if (all_.data.noise_weights)
      set.data.noise_weights = std::make_shared<Matrix>(select_rows(*all_.data.noise_weights, part.origins));
    set.data.inputs = std::make_shared<Matrix>(std::move(inputs));
    set.data.targets = std::make_shared<Matrix>(std::move(targets));
    return part;
  };
  study_ = make(size.rows, blender.real_rows());
  exam_ = make(std::max(size.rows / kStudyRowsForAnExamRow, kRowsInPiece), 0);
}

Lesson::Expectation Lesson::expect(const Committee& committee, Matrix inputs, std::span<const int> origins) const {
  const int rows = inputs.rows;
  const int outputs = all_.outputs();
  const Predictors predictors{&committee, committee.members};
  if (!all_.numbers) {
    Matrix chances(rows, std::max(outputs, 2));
    std::vector<double> own(chances.cols);
    const auto add = [&](int, const Member&, double share, const MemberRows& at) {
      for (int row = 0; row < rows; ++row) {
        class_probabilities(all_.data.likelihood, at.outputs, at.variance, row, committee.model_factor, own);
        for (int label = 0; label < chances.cols; ++label) chances(row, label) += share * own[label];
      }
    };
    for_each_member(predictors, all_.data.likelihood, inputs, Doubts::variance, add);
    Matrix targets = first_columns(chances, outputs);
    if (outputs == 1) std::ranges::copy(chances.column(1), targets.values.begin());
    return {std::move(targets), std::move(chances)};
  }
  QueryRows query{std::move(inputs), {}, std::vector(rows, kNewGroup)};
  for (const int origin : origins) query.conditions.push_back(all_.numbers->observed.at(origin, 0));
  const Mixer mixer(encoding_, predictors);
  const Mixtures mixed = mixer.mix(query, Doubts::none);
  Expectation expected{Matrix(rows, outputs), Matrix(rows, outputs)};
  for (int k = 0; k < outputs; ++k) {
    const OutputScale& scale = all_.numbers->scales[k];
    Distribution distribution = mixer.distribution_of(k);
    for (int row = 0; row < rows; ++row) {
      double location = -exposure_offset(all_.numbers->laws[k], query.conditions[row].exposure);
      for (const Component& part : mixed.of(k, row)) location += part.share * part.location;
      expected.targets(row, k) = (unbent(scale.knee, location) - scale.offset) / scale.scale;
      expected.means(row, k) = distribution.of(mixed.of(k, row)).moments().mean;
    }
  }
  return expected;
}

Lesson::Verdict Lesson::judge(const Committee& pupil) const {
  const Matrix means = expect(pupil, *exam_.set.data.inputs, exam_.origins).means;
  LeaveOneOut known = teacher_.leave_one_out.value_or(LeaveOneOut{.rmse = teacher_.committee.members.front().noise_sd});
  // Under a link one row can ruin an estimate, and every pupil would then seem as good as the teacher.
  for (int k = 0; k < known.rmse.size(); ++k)
    known.rmse[k] =
        std::min(known.rmse[k], kMostOverSpread * moments_of(all_.numbers->observed.values.column(k)).scale);
  LeaveOneOut estimate = all_.numbers ? judge_numbers(known, means) : judge_classes(known, means);
  estimate.noise_sd = pupil.members.front().noise_sd;
  return {excess_of(estimate, known), teacher_.leave_one_out ? std::optional(estimate) : std::nullopt};
}

LeaveOneOut Lesson::judge_numbers(LeaveOneOut estimate, const Matrix& means) const {
  for (int k = 0; k < means.cols; ++k) {
    double squares = 0;
    double total = 0;
    for (int row = 0; const int origin : exam_.origins) {
      squares += all_.count(origin) * square(means(row, k) - exam_.means(row, k));
      total += all_.count(origin);
      ++row;
    }
    const double before = std::exchange(estimate.rmse[k], std::sqrt(square(estimate.rmse[k]) + squares / total));
    if (before > 0) estimate.log_likelihood -= std::log(estimate.rmse[k] / before);
  }
  return estimate;
}

LeaveOneOut Lesson::judge_classes(LeaveOneOut estimate, const Matrix& chances) const {
  const Matrix own = transposed(chances);
  const Matrix right = transposed(exam_.means);
  double lost = 0;
  double errors = 0;
  double total = 0;
  for (int row = 0; const int origin : exam_.origins) {
    const auto log_of = [&](const Matrix& by_row, int label) {
      return std::log(std::max(by_row(label, row), kLeastProbability));
    };
    const double count = all_.count(origin);
    for (int label = 0; label < own.rows; ++label)
      lost += count * right(label, row) * (log_of(right, label) - log_of(own, label));
    const auto choice = std::ranges::max_element(own.column(row)) - own.column(row).begin();
    errors += count * (std::ranges::max(right.column(row)) - right.column(row)[choice]);
    total += count;
    ++row;
  }
  estimate.log_likelihood -= lost / total;
  estimate.error_rate = std::min(estimate.error_rate + errors / total, 1.0);
  return estimate;
}

}  // namespace evinet
