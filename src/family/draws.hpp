#pragma once
#include <span>
#include <vector>

#include "backend/backend.hpp"
#include "rules/likelihood.hpp"
#include "rules/wide_network.hpp"

// Samples from the posterior of the wide network of rules/wide_network.hpp, as one member of a committee.
namespace evinet {

/// A number is the sum of `loadings` times `features`, and has a slot at each of its `knots`, which rise. Beyond them
/// it stays at the last.
///
/// A category has no loadings. It takes slot 1 + i if feature i is above knot i, as at most one is, and otherwise slot
/// 0.
struct WideInput {
  std::vector<int> features;
  std::vector<double> loadings;
  std::vector<double> knots;

  [[nodiscard]] bool is_category() const { return loadings.empty(); }
  [[nodiscard]] int slots() const { return static_cast<int>(knots.size()) + (is_category() ? 1 : 0); }
  [[nodiscard]] double place_of(double number) const;
  /// Of a number, on each row of `all`.
  [[nodiscard]] std::vector<double> values(const Matrix& all) const;
  [[nodiscard]] std::vector<double> places(const Matrix& all) const;
};

struct Draws {
  std::vector<WideInput> inputs;
  std::vector<std::vector<float>> networks;  ///< The weights of each.

  [[nodiscard]] WideShape shape(int outputs) const;
  /// Rows by inputs, from rows by all the encoding's features.
  [[nodiscard]] Matrix places(const Matrix& features) const;
};

/// One draw, in double.
class WideNetwork {
 public:
  WideNetwork(const Draws& draws, int outputs, std::span<const float> weights);
  WideNetwork(WideNetwork&&) = default;

  /// Rows by outputs, from places with a column for each row.
  [[nodiscard]] Matrix outputs(const Matrix& places) const { return outputs_from(sums(places)); }
  /// The first layer's sums z. They and the places have a column for each row.
  [[nodiscard]] Matrix sums(const Matrix& places) const;
  /// Adds `factor` times what an input at these places gives them.
  void add_input(int input, std::span<const double> places, double factor, double* sums) const;
  [[nodiscard]] Matrix outputs_from(const Matrix& sums) const;

 private:
  WideShape shape_;
  std::vector<double> storage_;
  std::span<double> weights_;  ///< In `storage_`, from the start of a cache line.
  std::vector<InputSlots> inputs_;
};

/// Averages what draws expect of some rows: their outputs, or their probabilities of the classes.
class DrawAverage {
 public:
  explicit DrawAverage(Likelihood likelihood, bool keeps = false) : likelihood_(likelihood), keeps_(keeps) {}

  void add(Matrix outputs);
  /// The mean outputs, or logits that give the mean probabilities, each at least kLeastProbability.
  [[nodiscard]] Matrix outputs() const;
  /// Of the outputs over the draws. Empty for classes.
  [[nodiscard]] Matrix variance() const;
  /// As in MemberRows. None unless it keeps the draws' outputs.
  [[nodiscard]] std::vector<Matrix> tangents() const;

 private:
  Likelihood likelihood_;
  bool keeps_;
  std::vector<Matrix> kept_;
  int count_ = 0;
  Matrix means_, squares_;
};

[[nodiscard]] DrawAverage average_draws(const Draws& draws, Likelihood likelihood, int outputs, const Matrix& features,
                                        bool keeps = false);

}  // namespace evinet
