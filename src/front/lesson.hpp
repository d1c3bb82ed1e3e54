#pragma once
#include "committee/members.hpp"
#include "run/pool.hpp"

namespace evinet {

/// The logarithm of one's RMSE or log loss over the other's; for several targets, its mean.
[[nodiscard]] double excess_of(const LeaveOneOut& own, const LeaveOneOut& other);

/// Rows like the table's, with what a teacher expects there for targets. They have no noise and can be many, so a small
/// network learns more from them than from the table. The first are training rows. Each of the others is one moved
/// towards or away from a neighbour.
class Lesson {
 public:
  struct Size {
    int rows = 0;
    int features = 0;  ///< The first so many of the encoding's.
  };

  /// All three must outlive it. `encoding` has the features of TrainingSet::every_feature.
  Lesson(const Found& found, const Encoding& encoding, const ScoredCommittee& teacher, Size size);

  [[nodiscard]] const TrainingSet& study() const { return study_.set; }
  /// Further rows, on which no network is trained.
  [[nodiscard]] const TrainingSet& exam() const { return exam_.set; }

  struct Verdict {
    double excess = 0;  ///< Over the teacher.
    std::optional<LeaveOneOut> leave_one_out;
  };
  /// The teacher's left-out errors, with what the pupil adds to them on the exam if the teacher is right on average.
  [[nodiscard]] Verdict judge(const Committee& pupil) const;

 private:
  struct Part {
    TrainingSet set;
    std::vector<int> origins;  ///< The training row that each row comes from.
    Matrix means;              ///< The teacher's, in the targets' own units.
  };
  struct Expectation;

  [[nodiscard]] Expectation expect(const Committee& committee, Matrix inputs, std::span<const int> origins) const;
  [[nodiscard]] LeaveOneOut judge_numbers(LeaveOneOut estimate, const Matrix& means) const;
  [[nodiscard]] LeaveOneOut judge_classes(LeaveOneOut estimate, const Matrix& chances) const;

  const TrainingSet& all_;
  const Encoding& encoding_;
  const ScoredCommittee& teacher_;
  Part study_, exam_;
};

}  // namespace evinet
