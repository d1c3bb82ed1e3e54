#pragma once
#include <cstdint>
#include <string_view>

#include "backend/data_rows.hpp"
#include "evinet/metrics.hpp"
#include "evinet/prediction.hpp"
#include "family/prediction_task.hpp"

// A family is a kind of target. All that a fit or a model does differently for one is stated here, once for each, in a
// file of this folder. Its terms for one row, which back ends need too, are in rules/likelihood.hpp.
namespace evinet {

/// A field that an initialiser cannot leave out.
template <class T>
struct Stated {
  T value;
  constexpr Stated(T given) : value(given) {}     // NOLINT(*-explicit-*)
  constexpr operator T() const { return value; }  // NOLINT(*-explicit-*)
};

/// How networks get their shares in a committee; see committee/weighting.hpp.
enum class Weighting : std::uint8_t { stacked, class_shares };

struct FamilyTraits {
  Stated<const char*> task;  ///< As the summary gives it.
  /// Whether a target is its output plus noise. Then it is standardised, its noise has a precision beta and a model,
  /// and residuals can show copied rows, logarithms, outliers and waves.
  Stated<bool> has_noise;
  /// Whether the weights' precisions are re-estimated. Otherwise they are fixed, in the groups of run/starts.hpp, and
  /// restarts try several widths.
  Stated<bool> learns_prior;
  Stated<Weighting> weighting;
};

class Family : public FamilyTraits {
 public:
  explicit Family(const FamilyTraits& traits) : FamilyTraits(traits) {}
  virtual ~Family() = default;

  /// The log likelihood of a fit with this data error, at its best noise, less BIC's charge for `weights`.
  [[nodiscard]] virtual double bic(double data_error, double log_jacobian, int weights, int rows,
                                   int outputs) const = 0;

  /// What a network would predict for each of the first `rows` of its training data had it been trained without that
  /// row, with the network linearised. `seen` is its evaluation there, with outputs and variance.
  [[nodiscard]] virtual MemberRows leave_out(const DataView& data, const Network& network, const Evaluation& seen,
                                             int rows) const = 0;

  /// What a member expects of each row, from its outputs alone, on a scale that is alike for all members and targets.
  [[nodiscard]] virtual Matrix expected(const Encoding& encoding, const Member& member, Matrix outputs) const = 0;

  /// Fills in the part of `prediction` that is this family's.
  virtual void predict(const PredictionTask& task, Prediction& prediction) const = 0;

  /// Likewise for `metrics`. `weights` has one for each row of the table that was predicted.
  virtual void score(const Encoding& encoding, const Table& table, std::span<const double> weights,
                     const Prediction& prediction, Metrics& metrics) const = 0;
};

[[nodiscard]] const Family& number_family();
[[nodiscard]] const Family& class_family();

[[nodiscard]] inline const Family& family_of(Likelihood likelihood) {
  switch (likelihood) {
    case Likelihood::gaussian:
      return number_family();
    case Likelihood::bernoulli:
    case Likelihood::softmax:
      return class_family();
  }
  __builtin_unreachable();
}

[[nodiscard]] inline Likelihood likelihood_for(const Encoding& encoding) {
  if (!encoding.classifies()) return Likelihood::gaussian;
  return encoding.outputs() == 1 ? Likelihood::bernoulli : Likelihood::softmax;
}

}  // namespace evinet
