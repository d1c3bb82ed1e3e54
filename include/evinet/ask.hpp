#pragma once
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "evinet/model.hpp"
#include "evinet/range.hpp"

// Questions to a fitted model. Each throws InputError for one that the model cannot answer.
namespace evinet {

struct JointOptions {
  bool noise = true;  ///< Whether a new measurement is meant, as in `predict`, or the function itself.
  std::optional<int> members;
  std::optional<int> threads;
};

/// For each numeric target, a matrix with a row for each row of a table.
struct TargetMatrices {
  int columns = 0;
  std::vector<std::vector<double>> targets;  ///< Each row after row.
  std::vector<std::string> warnings;
};

/// The covariance between the rows. Its diagonal is the square of the prediction's `sd`, or without noise `model_sd`.
[[nodiscard]] TargetMatrices predict_covariance(const Model& model, const Table& table,
                                                const JointOptions& options = {});

/// Each column is one draw from the posterior, for all the rows together.
[[nodiscard]] TargetMatrices sample_targets(const Model& model, const Table& table, int count, std::uint64_t seed = 0,
                                            const JointOptions& options = {});

/// The slope of the predicted mean by each column of the training table, in their own units, and by the day for a date.
/// It is NaN for a category, a missing value, and a column with another role than an input's.
[[nodiscard]] TargetMatrices predict_gradient(const Model& model, const Table& table, const JointOptions& options = {});

struct ExplainOptions {
  std::vector<Range> range;  ///< An input without one is uniform over its levels or its span in training.
  double level = PredictOptions().level;
  std::optional<int> members;
  std::optional<int> threads;
};

/// Sobol's indices: shares of the variance of a target's mean, or of a class's probability, if the inputs vary
/// independently.
struct Explanation {
  struct Share {
    double value = 0;
    double lower = 0;
    double upper = 0;
  };
  struct Input {
    std::string name;
    Share main;   ///< What it explains alone.
    Share total;  ///< With all its interactions.
  };
  struct Interaction {
    std::string first, second;
    Share share;  ///< What the two explain beyond their main effects.
  };
  struct Target {
    std::string name;
    double sd = 0;                          ///< The root of the variance that is shared out.
    std::vector<Input> inputs;              ///< The largest total first.
    std::vector<Interaction> interactions;  ///< The strongest pairs, the largest first.
  };
  double level = 0;
  std::vector<Target> targets;
  std::vector<std::string> warnings;
};

[[nodiscard]] Explanation explain(const Model& model, const ExplainOptions& options = {});
[[nodiscard]] std::string to_json(const Explanation& explanation);
[[nodiscard]] std::string to_text(const Explanation& explanation);

/// What input gave each row's reading. Numbers are NaN where no value fits it.
struct Inversion {
  std::string column;
  std::vector<double> mean, lower, upper;
  std::vector<std::string> flags;  ///< "", "out of range", "not unique" or "no reading".
  std::vector<std::string> warnings;
};

/// `table` holds one or more of the targets, and the other inputs. Of the options, `level`, `members` and `threads`
/// are read.
[[nodiscard]] Inversion invert(const Model& model, const Table& table, const std::string& column,
                               const PredictOptions& options = {});

/// As for a Prediction.
void write_csv(const Inversion& inversion, const Table& table, const std::vector<std::string>& keep,
               const std::function<void(std::string_view)>& write);

}  // namespace evinet
