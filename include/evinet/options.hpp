#pragma once
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace evinet {

enum class Method { automatic, evolve, grow, fixed };
enum class Preset { standard, fast, best, paper };
enum class Task { automatic, regression, classification };
enum class TargetKind { automatic, real, positive, count, proportion };
inline constexpr std::array kTargetKindNames = {"auto", "real", "positive", "count", "proportion"};
enum class Outliers { automatic, keep };
enum class Noise { automatic, none };
enum class StoreRows { yes, no };
enum class Fitness { evidence, bic, sse };
enum class OptimizerName { lm, cg };
enum class Hessian { gauss_newton, exact };
enum class RestartScore { best, mean };
enum class BackendName { automatic, cpu, cuda, reference };

/// Options of fit and cross_validate. Each has the same name on the command line, in TOML and in Python, where
/// `automatic` is spelled "auto" and `standard` "default". The preset decides those that are left unset.
struct FitOptions {
  std::vector<std::string> target;
  std::vector<std::string> inputs;  ///< Empty: every other column.
  std::vector<std::string> ignore;
  std::vector<std::string> categorical;  ///< Columns to read as categories even if they hold numbers.
  std::optional<std::string> sigma;      ///< The column with each target's known measurement error.
  Task task = Task::automatic;

  Method method = Method::automatic;
  Preset preset = Preset::standard;
  std::optional<std::string> layers;  ///< For `fixed`: hidden layers, as "8:tanh,4:sin".

  std::optional<int> population;
  std::optional<int> generations;
  std::optional<int> restarts;
  std::optional<double> crossover;
  std::optional<double> mutation;
  std::optional<int> elite;
  std::vector<std::string> activations;
  std::optional<int> max_weights;
  Fitness fitness = Fitness::evidence;
  std::optional<RestartScore> restart_score;

  std::optional<OptimizerName> optimizer;
  std::optional<Hessian> hessian;
  std::optional<int> epochs;
  std::optional<double> alpha;
  std::optional<double> beta;
  std::optional<int> update_every;
  std::optional<double> eigenvalue_floor;

  std::optional<std::string> sparsity;  ///< For `grow`: "none", "aic", "bic", "ric" or a number.
  std::optional<int> members;

  BackendName backend = BackendName::automatic;
  std::vector<int> device;     ///< GPU numbers. Empty: GPU 0.
  std::optional<int> threads;  ///< Unset: all cores that this process may use.
  std::uint64_t seed = 0;
  std::optional<double> time_limit;  ///< Seconds. The one option that gives up repeatability.
  std::optional<std::string> checkpoint;

  TargetKind target_kind = TargetKind::automatic;
  std::optional<std::string> exposure;  ///< The column with a count's time or area, or a proportion's trials.
  std::optional<std::string> group;     ///< The column whose rows with one value share an error.
  std::optional<std::string> weight;    ///< The column that says how much each row counts.
  Outliers outliers = Outliers::automatic;
  Noise noise = Noise::automatic;         ///< With none, the data are exact and the model passes through them.
  StoreRows store_rows = StoreRows::yes;  ///< With no, the model holds no training row.
};

/// `options` with what its preset decides filled in. Those that depend on the table or the hardware stay unset.
[[nodiscard]] FitOptions with_preset(FitOptions options);

}  // namespace evinet
