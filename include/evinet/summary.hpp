#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "evinet/metrics.hpp"
#include "evinet/options.hpp"

namespace evinet {

/// What a fit found. The fields up to `noise_sd` describe the best network.
struct Summary {
  struct LayerInfo {
    int units = 0;
    std::string activation;
  };
  /// One weight that is not pruned. Units are counted within their layer.
  struct Weight {
    std::string from;  ///< An input's name, "bias", or a unit such as "h1.2".
    std::string to;
    double value = 0;
  };
  struct Column {
    std::string name;
    std::string treatment;  ///< What was done with it, in words.
  };
  struct Candidate {
    std::string shape;
    int weights = 0;
    int hidden_units = 0;
    double log_evidence = 0;
    double fitness = 0;
  };
  struct Size {
    int weights = 0;
    std::string shape;
    double log_evidence = 0;
    std::vector<Score> leave_one_out;  ///< As Summary::leave_one_out, for this network alone.
  };

  std::string shape;                             ///< As in "6 > 8:tanh > 1:identity".
  std::vector<LayerInfo> layers;                 ///< The inputs first, the outputs last.
  std::vector<std::pair<int, int>> connections;  ///< From layer, to layer.
  int weights = 0;                               ///< Biases included, pruned weights not.
  std::vector<Weight> weight_values;             ///< They act on the scaled inputs.
  int hidden_units = 0;
  double effective_weights = 0;
  double log_evidence = 0;
  std::vector<double> noise_sd;  ///< For each numeric target, in its units.

  int members = 0;        ///< Networks and kernel members that predictions average.
  int total_weights = 0;  ///< Of the networks among them, sampled ones included.
  /// For each input column, its share of the model's variation; the largest first.
  std::vector<Score> relevance;
  std::vector<Candidate> runners_up;  ///< The fittest network of each of a few other shapes.
  /// Estimates of the model's scores on unseen rows, from its training rows. Empty if the networks
  /// have too many effective weights for that.
  std::vector<Score> leave_one_out;

  std::string task;  ///< "regression" or "classification".
  std::vector<std::string> targets;
  std::vector<std::string> classes;
  std::vector<Column> columns;
  int rows = 0;
  int rows_dropped = 0;

  std::string method;
  std::string backend;
  FitOptions options;  ///< As used, with the preset filled in.
  std::int64_t networks_trained = 0;
  double seconds = 0;
  double backend_seconds = 0;
  std::string stop_reason;  ///< "finished", "time_limit" or "interrupted".
  std::vector<std::string> notes;
  std::vector<std::string> warnings;

  /// For each numeric target: "real", "positive", "count" or "proportion".
  std::vector<std::string> target_kinds;

  /// Training rows that the model holds for its kernel members and local terms: the most that any of them has.
  int stored_rows = 0;
  int kernel_members = 0;      ///< Those of `members` that are infinitely wide, and predict from the stored rows.
  int local_terms = 0;         ///< Outputs whose predictions are corrected by the nearest stored rows.
  bool has_committee = false;  ///< If not, the best network predicts alone. A committee may have just one member.

  int samples = 0;  ///< Drawn from the posterior of a wide network. Together they are one of `members`.
  /// For each numeric target, the noise of the model that predicts. Empty without `leave_one_out`.
  std::vector<double> model_noise_sd;
  std::vector<Score> best_leave_one_out;  ///< As `leave_one_out`, for the best network. Empty without a committee.
  /// The best network at each size, the smallest first. One of them is the best network. See Model::of_size.
  std::vector<Size> front;
};

enum class Detail { brief, full };

/// What `evinet fit` (brief) and `evinet show` (full) print. Only the full text holds the warnings.
[[nodiscard]] std::string to_text(const Summary& summary, Detail detail = Detail::brief);
[[nodiscard]] std::string to_json(const Summary& summary);

}  // namespace evinet
