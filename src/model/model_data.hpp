#pragma once
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "evinet/options.hpp"
#include "evinet/phrase.hpp"
#include "family/family.hpp"
#include "model/front.hpp"
#include "network/history.hpp"
#include "table/encoding.hpp"

namespace evinet {

enum class StopReason { finished, time_limit, interrupted };

/// How a fit went.
struct FitRecord {
  FitOptions options;   ///< As used, with the preset filled in.
  std::string backend;  ///< The one used.
  int rows = 0;         ///< Rows with a target.
  int rows_dropped = 0;
  std::int64_t networks_trained = 0;
  double seconds = 0;
  double backend_seconds = 0;
  StopReason stop_reason = StopReason::finished;
  std::optional<LeaveOneOut> leave_one_out;  ///< Of the committee, or of the best network if it predicts alone.
  std::vector<std::string> notes;            ///< Sentences on what the search did, such as taking a logarithm.
  std::vector<std::string> warnings;         ///< Sentences that the user should act on, such as an outlier's line.
  History history;
  /// Those of `warnings` that name options, by their text. A model file keeps only the text.
  std::map<std::string, Phrase> phrases;

  std::optional<LeaveOneOut> best_leave_one_out;  ///< Of the best network, if there is a committee.
  /// The columns of the encoding that the other inputs largely decided. Unknown in a model of format 1.
  std::optional<std::vector<int>> tied_inputs;

  void warn(const Phrase& warning) { phrases.emplace(warnings.emplace_back(warning.text()), warning); }
};

/// All that a model file holds.
struct ModelData {
  Encoding encoding;
  Likelihood likelihood = Likelihood::gaussian;
  Committee best;       ///< One member: the best small network.
  Committee committee;  ///< Most useful member first. No members: `best` predicts alone.
  /// For each feature of the encoding, its share of the model's variation over the training rows. They sum to 1, or
  /// are all 0.
  std::vector<double> relevance;
  FitRecord record;
  /// Each is larger than the one before, and better. `best` is among them, unless there are none.
  std::vector<FrontNetwork> front;
};

}  // namespace evinet
