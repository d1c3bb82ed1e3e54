#include "family/draws.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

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
    : shape_(draws.shape(outputs)) {
  constexpr std::size_t kCacheLine = 64;
  storage_.resize(weights.size() + kCacheLine / sizeof(double));
  void* start = storage_.data();
  std::size_t room = storage_.size() * sizeof(double);
  weights_ = {static_cast<double*>(std::align(kCacheLine, weights.size() * sizeof(double), start, room)),
              weights.size()};
  std::ranges::copy(weights, weights_.begin());
  for (int first = 0; const WideInput& input : draws.inputs) {
    inputs_.push_back({wide_row(weights_.data(), first), input.slots(), !input.is_category()});
    first += input.slots();
  }
}

Matrix WideNetwork::sums(const Matrix& places) const {
  Matrix all(kWideUnits, places.cols);
  for (int row = 0; row < all.cols; ++row)
    std::copy_n(wide_row(weights_.data(), shape_.bias_row(0)), kWideUnits, &all(0, row));
  cpu_add_slots({inputs_, places.values, 1}, all.values.data());
  return all;
}

void WideNetwork::add_input(int input, std::span<const double> places, double factor, double* sums) const {
  cpu_add_slots({{&inputs_[input], 1}, places, factor}, sums);
}

Matrix WideNetwork::outputs_from(const Matrix& sums) const { return cpu_wide_outputs(shape_, weights_, sums); }

void DrawAverage::add(Matrix outputs) {
  if (keeps_) kept_.push_back(outputs);
  if (likelihood_ != Likelihood::gaussian) outputs = probabilities_of(likelihood_, outputs);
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

std::vector<Matrix> DrawAverage::tangents() const {
  if (!keeps_) return {};
  const Matrix centre = outputs();
  std::vector<Matrix> all(centre.cols, Matrix(centre.rows, count_));
  for (int k = 0; k < centre.cols; ++k) {
    for (int draw = 0; draw < count_; ++draw) {
      for (int row = 0; row < centre.rows; ++row)
        all[k](row, draw) = (kept_[draw](row, k) - centre(row, k)) / std::sqrt(count_);
    }
  }
  return all;
}

DrawAverage average_draws(const Draws& draws, Likelihood likelihood, int outputs, const Matrix& features, bool keeps) {
  const Matrix places = transposed(draws.places(features));
  DrawAverage average(likelihood, keeps);
  for (const std::vector<float>& weights : draws.networks)
    average.add(WideNetwork(draws, outputs, weights).outputs(places));
  return average;
}

}  // namespace evinet
