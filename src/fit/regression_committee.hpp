#pragma once
#include <optional>
#include <span>

#include "fit/members.hpp"
#include "model/model_data.hpp"

namespace evinet {

/// A committee, and its estimated error on unseen rows.
struct Appointed {
  Committee committee;
  std::optional<LeaveOneOut> leave_one_out;  ///< Absent if it could not be trusted.
};

struct Appointing {
  int most_members = 1;
  int degrees_of_freedom = 0;  ///< Those that the nominees' noise was fitted with.
  bool calibrate = false;      ///< Whether to tune the tails and the width of the intervals.
};

/// Picks members one at a time, each the one that most raises the leave-one-out likelihood of an equal mixture.
/// Evidence finds good networks, but barely ranks them among themselves.
[[nodiscard]] Appointed appoint_regressors(const TrainingSet& set, const Encoding& encoding,
                                           std::span<const Nominee> nominees, const Appointing& appointing);

}  // namespace evinet
