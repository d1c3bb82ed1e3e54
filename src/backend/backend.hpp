#pragma once
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "backend/sample_job.hpp"
#include "base/matrix.hpp"
#include "network/network.hpp"
#include "rules/kernel.hpp"
#include "rules/schedule.hpp"
#include "rules/unit_gain.hpp"

// The seam. Searches decide what to train; a back end does a whole batch at once. Each job is a pure function of its
// inputs: its result does not depend on the other jobs of the batch, on their order or on the number of threads.
namespace evinet {

/// The data as one job sees them. The matrices never change, so a back end keeps its own copy of each (in float, or
/// on a device) for as long as the matrix lives. Jobs that scale the targets differently share the inputs.
struct DataView {
  std::shared_ptr<const Matrix> inputs;         ///< Rows by the network's inputs.
  std::shared_ptr<const Matrix> targets;        ///< Rows by outputs. May be null when nothing asked for needs it.
  std::shared_ptr<const Matrix> noise_weights;  ///< Rows by outputs, multiplying each error. Null: all 1.
  int rows = 0;                                 ///< The job uses the first `rows` rows.
  Likelihood likelihood = Likelihood::gaussian;
  /// The share of the target values that count when beta is estimated. A missing one, with no weight, does not.
  double counted = 1;
  std::shared_ptr<const std::vector<int>> groups;  ///< Each row's, numbered from 0 as they first come. May be null.
  /// If not empty, the rows of a group share a Gaussian error, whose variance for each output is this over beta. E_D
  /// and its derivatives then have that error at its most probable value; outputs and variances remain the network's
  /// own. For the Gaussian likelihood, on the host's back ends.
  std::vector<double> group_ratios;

  [[nodiscard]] bool shares_errors() const { return !group_ratios.empty(); }
};

struct TrainJob {
  DataView data;
  /// Where to start. With no weights, they are drawn by random_weights(network, seed, input_scale).
  Network network;
  std::uint64_t seed = 0;
  double input_scale = 1;
  Schedule schedule;
  TrainProgress progress;  ///< From an earlier result, to go on with it.
  int budget = 0;          ///< The most steps to take in this call.
};

struct TrainResult {
  Network network;
  TrainProgress progress;
  Evidence evidence;  ///< At the final weights and precisions.
  TrainStatus status = TrainStatus::stopped;
};

/// What to compute at given weights; each fills the field of Evaluation with the same name.
struct Wanted {
  bool outputs = false;
  bool units = false;
  bool gradient = false;  ///< And data_error.
  bool curvature = false;
  bool eigenvalues = false;
  bool evidence = false;  ///< And data_error and shares.
  bool posterior = false;
  bool variance = false;
  bool tangents = false;
};

struct EvaluateJob {
  DataView data;
  const Network* network = nullptr;  ///< Must outlive the call.
  Wanted wanted;
  Curvature curvature;
  /// For `variance` and `tangents`: a stored Evaluation::posterior. If empty it is computed from `data`.
  std::span<const double> posterior;
  /// Passes over rows are in double unless this allows the float passes that training uses.
  bool allow_float = false;
};

/// Derivatives by held weights are zero throughout.
struct Evaluation {
  /// False if a weight is not sane, A is not positive definite or the job was stopped. Then ignore the rest.
  bool finite = true;
  double data_error = 0;
  Matrix outputs;                   ///< Rows by outputs.
  Matrix units;                     ///< Rows by all units: inputs, hidden units and outputs.
  std::vector<double> gradient;     ///< Of E_D.
  Matrix curvature;                 ///< C, both triangles, before any floor.
  std::vector<double> eigenvalues;  ///< Of beta C, ascending, before any floor.
  Evidence evidence;
  std::vector<double> shares;  ///< Each weight's share of gamma.
  /// M, lower triangular and packed by rows, with A^-1 = M^T M. Rows and columns of held weights are zero.
  std::vector<double> posterior;
  /// Rows by outputs: |M g|^2, with g the gradient of that output's contrast(). A row's leverage is this times its
  /// noise precision.
  Matrix variance;
  /// For each output, rows by weights: the vectors M g themselves.
  std::vector<Matrix> tangents;
};

/// A trained network as a candidate unit sees it. With h the unit's values over the rows,
///
///   s = sum(precision h^2) - |basis^T h|^2,   q = residual . h.
struct UnitProblem {
  DataView data;  ///< Only the inputs are read.
  std::vector<double> precision;
  std::vector<double> residual;
  Matrix basis;  ///< Rows by any number of directions that the network can already move in.
};

struct UnitJob {
  const UnitProblem* problem = nullptr;  ///< Must outlive the call. Jobs may share one.
  Activation activation = Activation::tanh;
  std::vector<double> theta;  ///< Where to start: a weight for each input, then the bias.
  UnitObjective objective;
  int budget = 0;  ///< BFGS steps; 0 only scores the start.
};

struct UnitResult {
  std::vector<double> theta;
  UnitFactors factors;
  double value = 0;              ///< The objective, prior cost included; minus infinity if s is not positive.
  std::vector<double> gradient;  ///< Of `value` by theta.
};

/// An infinitely wide network's prior; see KernelView in rules/kernel.hpp.
struct Kernel {
  Profile profile = Profile::gaussian;
  std::vector<int> ends;
  std::vector<double> rates;
  std::vector<double> shares;  ///< One, or one for each input.

  [[nodiscard]] KernelView view() const {
    return {profile,      static_cast<int>(ends.size()), static_cast<int>(shares.size()), ends.data(), rates.data(),
            shares.data()};
  }
  bool operator==(const Kernel&) const = default;
};

/// The matrix C of KernelSystem, on at least one row, and the targets y.
struct KernelJob {
  DataView data;  ///< One column of targets. The noise weights are the precisions, all positive.
  Kernel kernel;
  double noise = 0;
  std::span<const int> groups;  ///< Empty, or one for each row. Must outlive the call.
  double group_variance = 0;
  bool with_slopes = false;
  bool with_factor = false;

  [[nodiscard]] int slopes() const { return with_slopes ? kernel.view().parameters() : 0; }
  [[nodiscard]] KernelSystem system() const {
    return {kernel.view(),
            noise,
            group_variance,
            data.inputs->values.data(),
            data.inputs->rows,
            data.noise_weights ? data.noise_weights->values.data() : nullptr,
            groups.empty() ? nullptr : groups.data()};
  }
};

/// C_p is the derivative of C by parameter p, and V has the column C_p C^-1 y for each of the job's slopes.
struct KernelResult {
  bool finite = false;  ///< False if C is not positive definite or the job was stopped. Then ignore the rest.
  double log_det = 0;
  std::vector<double> weights;   ///< C^-1 y.
  std::vector<double> diagonal;  ///< Of C^-1.
  std::vector<double> traces;    ///< tr(C^-1 C_p), for each slope.
  /// [V y]^T C^-1 [V y]. With the traces it gives the evidence, its gradient and the average information matrix.
  Matrix products;
  std::vector<double> factor;  ///< If asked for: M, lower triangular and packed by rows, with C^-1 = M^T M.
};

/// One leg of a chain, of at least one step. The data's inputs are the places of rules/wide_network.hpp, and its
/// matrices all have the same rows. Noise weights are precisions.
struct SampleJob {
  DataView data;
  const SampleProblem* problem = nullptr;  ///< Must outlive the call. Jobs may share one.
  Leg leg;
  ChainState state;

  /// Without its data and its arrays.
  template <class T>
  [[nodiscard]] Chain<T> chain() const {
    return {.prior = problem->prior(),
            .leg = leg,
            .likelihood = data.likelihood,
            .rows = data.rows,
            .pitch = data.inputs->rows,
            .folds = problem->folds.data(),
            .folded_rows = static_cast<int>(problem->folds.size())};
  }
};

/// A caller's hold on a running batch. Either function may be empty, and both may be called from any thread.
struct Control {
  /// Polled between steps and between chunks of rows. Once it returns true, unfinished jobs end soon: training with
  /// TrainStatus::stopped.
  std::function<bool()> stop;
  /// Told how many more jobs of training or of units have finished.
  std::function<void(int)> finished;

  [[nodiscard]] bool stopped() const { return stop && stop(); }
};

/// One thread at a time calls a back end. Results come in the order of the jobs.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// "reference", "cpu" or "cuda".
  [[nodiscard]] virtual std::string_view name() const = 0;
  /// How many small networks a batch needs to keep the hardware busy. It does not depend on the number of threads,
  /// since default populations are sized by it.
  [[nodiscard]] virtual int preferred_batch() const { return 1; }

  [[nodiscard]] virtual std::vector<TrainResult> train(std::span<const TrainJob> jobs, const Control& control) = 0;
  [[nodiscard]] virtual std::vector<Evaluation> evaluate(std::span<const EvaluateJob> jobs, const Control& control) = 0;
  [[nodiscard]] virtual std::vector<UnitResult> optimise_units(std::span<const UnitJob> jobs,
                                                               const Control& control) = 0;
  [[nodiscard]] virtual std::vector<KernelResult> factorise(std::span<const KernelJob> jobs,
                                                            const Control& control) = 0;
  [[nodiscard]] virtual std::vector<SampleResult> sample(std::span<const SampleJob> jobs, const Control& control) = 0;

  [[nodiscard]] Evaluation evaluate_one(const EvaluateJob& job) { return std::move(evaluate({&job, 1}, {}).front()); }
};

[[nodiscard]] std::unique_ptr<Backend> make_reference_backend(int threads);
[[nodiscard]] std::unique_ptr<Backend> make_cpu_backend(int threads);

/// New rows for a kernel that was factorised on the `stored` ones. k is the kernel between a new row and those.
struct KernelQuery {
  KernelView kernel;
  const Matrix& stored;
  std::span<const double> weights;
  std::span<const double> factor;  ///< May be empty.
  const Matrix& rows;
  bool with_vectors = false;
};

struct KernelSums {
  std::vector<double> weighted;   ///< k . weights, for each new row.
  std::vector<double> explained;  ///< |M k|^2, if there is a factor.
  Matrix vectors;                 ///< If wanted, new rows by stored ones: M k, or without a factor k.
};

/// Runs on the caller's thread, with the vector code of the cpu back end.
[[nodiscard]] KernelSums cpu_kernel_sums(const KernelQuery& query);

/// The weights of one input of a wide network.
struct InputSlots {
  const double* slots;
  int count;
  bool between;  ///< Whether a row can lie between two slots.
};

/// What some inputs give the first layer's sums, times a factor. `places` has those inputs' places, row after row.
struct SlotQuery {
  std::span<const InputSlots> inputs;
  std::span<const double> places;
  double factor;
};

/// Likewise. The first layer's sums have a column for each row, and the outputs a row.
void cpu_add_slots(const SlotQuery& query, double* sums);
[[nodiscard]] Matrix cpu_wide_outputs(WideShape shape, std::span<const double> weights, const Matrix& sums);

/// The SIMD instruction set that the cpu back end runs on here, such as "AVX2".
[[nodiscard]] std::string_view cpu_simd_target();

}  // namespace evinet
