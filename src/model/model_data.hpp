#pragma once
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "evinet/options.hpp"
#include "evinet/phrase.hpp"
#include "model/committee.hpp"
#include "network/history.hpp"
#include "table/encoding.hpp"

namespace evinet {

enum class StopReason { finished, time_limit, interrupted };

/// The error on unseen rows, estimated from the training rows by linearised leave-one-out.
struct LeaveOneOut {
  std::vector<double> rmse;   ///< Regression: one for each target, in its units.
  double log_likelihood = 0;  ///< The mean over rows; for classes, minus the log loss.
  double error_rate = 0;      ///< Classes: the share of rows misclassified.
};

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

  void warn(const Phrase& warning) { phrases.emplace(warnings.emplace_back(warning.text()), warning); }
};

[[nodiscard]] inline Likelihood likelihood_for(const Encoding& encoding) {
  if (!encoding.classifies()) return Likelihood::gaussian;
  return encoding.outputs() == 1 ? Likelihood::bernoulli : Likelihood::softmax;
}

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
};

}  // namespace evinet
