#include "family/draws.hpp"

#include <algorithm>
#include <cmath>

#include "backend/backend.hpp"
#include "family/predictive.hpp"

namespace evinet {

double WideInput::place_of(double number) const {
  // Also where a sum has overflowed to NaN.
  if (!(number > knots.front())) return 0;
  const auto above = std::upper_bound(knots.begin(), knots.end() - 1, number);
  return static_cast<double>(above - 1 - knots.begin()) + std::min((number - above[-1]) / (*above - above[-1]), 1.0);
}

std::vector<double> WideInput::values(const Matrix& all) const {
  std::vector<double> sums(all.rows);
  for (int i = 0; i < features.size(); ++i) {
    for (int row = 0; const double value : all.column(features[i])) sums[row++] += loadings[i] * value;
  }
  return sums;
}

std::vector<double> WideInput::places(const Matrix& all) const {
  std::vector<double> own = is_category() ? std::vector<double>(all.rows) : values(all);
  for (int row = 0; !is_category() && row < all.rows; ++row) own[row] = place_of(own[row]);
  for (int i = 0; is_category() && i < features.size(); ++i) {
    for (int row = 0; row < all.rows; ++row) own[row] = all(row, features[i]) > knots[i] ? 1 + i : own[row];
  }
  return own;
}

WideShape Draws::shape(int outputs) const {
  WideShape own{0, outputs};
  for (const WideInput& input : inputs) own.slots += input.slots();
  return own;
}

Matrix Draws::places(const Matrix& features) const {
  Matrix all(features.rows, static_cast<int>(inputs.size()));
  for (int col = 0; col < all.cols; ++col) std::ranges::copy(inputs[col].places(features), all.column(col).begin());
  return all;
}

WideNetwork::WideNetwork(const Draws& draws, int outputs, std::span<const float> weights)
    : shape_(draws.shape(outputs)), first_slots_{0}, weights_(weights.begin(), weights.end()) {
  for (const WideInput& input : draws.inputs) first_slots_.push_back(first_slots_.back() + input.slots());
}

Matrix WideNetwork::sums(const Matrix& places) const {
  constexpr int kRowsInCache = 64;
  Matrix all(kWideUnits, places.rows);
  for (int first = 0; first < places.rows; first += kRowsInCache) {
    const int count = std::min(kRowsInCache, places.rows - first);
    for (int at = first; at < first + count; ++at) std::copy_n(row(shape_.bias_row(0)), kWideUnits, &all(0, at));
    for (int input = 0; input < places.cols; ++input)
      add_input(input, places.column(input).subspan(first, count), 1, &all(0, first));
  }
  return all;
}

void WideNetwork::add_input(int input, std::span<const double> places, double factor, double* sums) const {
  cpu_add_slots({row(first_slots_[input]), first_slots_[input + 1] - first_slots_[input], places, factor}, sums);
}

Matrix WideNetwork::outputs_from(const Matrix& sums) const { return cpu_wide_outputs(shape_, weights_, sums); }

void DrawAverage::add(Matrix outputs) {
  if (likelihood_ != Likelihood::gaussian) {
    Matrix by_row(std::max(outputs.cols, 2), outputs.rows);
    for (int row = 0; row < outputs.rows; ++row)
      class_probabilities(likelihood_, outputs, {}, row, 0, by_row.column(row));
    outputs = std::move(by_row);
  }
  if (count_++ == 0) means_ = squares_ = Matrix(outputs.rows, outputs.cols);
  for (int i = 0; const double value : outputs.values) {
    const double step = value - means_.values[i];
    means_.values[i] += step / count_;
    squares_.values[i] += step * (value - means_.values[i]);
    ++i;
  }
}

Matrix DrawAverage::outputs() const {
  return likelihood_ == Likelihood::gaussian ? means_ : logits_of(likelihood_, means_);
}

Matrix DrawAverage::variance() const {
  Matrix own = likelihood_ == Likelihood::gaussian ? squares_ : Matrix();
  for (double& value : own.values) value /= count_;
  return own;
}

DrawAverage average_draws(const Draws& draws, Likelihood likelihood, int outputs, const Matrix& features) {
  const Matrix places = draws.places(features);
  DrawAverage average(likelihood);
  for (const std::vector<float>& weights : draws.networks)
    average.add(WideNetwork(draws, outputs, weights).outputs(places));
  return average;
}

}  // namespace evinet
