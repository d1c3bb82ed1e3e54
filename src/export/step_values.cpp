#include "export/step_values.hpp"

#include <array>
#include <functional>
#include <numeric>
#include <stdexcept>

namespace evinet::steps {
namespace {

template <class Real>
struct Calculator {
  using Entries = std::vector<Real>;

  static Real held(double number) { return std::is_same_v<Real, float> ? narrowed(number) : number; }

  static Entries stored(const Step& step, int row) {
    Entries entries(step.rows->cols);
    for (int col = 0; col < entries.size(); ++col) entries[col] = held((*step.rows)(row, col));
    return entries;
  }

  static Real function_entry(const Step& step, const std::vector<Entries>& arguments, int k) {
    std::array<double, 3> x{};
    for (int index = 0; const Entries& argument : arguments) x[index++] = argument[k % argument.size()];
    const Real y = step.function->value(x.data());
    return step.function == &kTanh ? (y + 1) - 1 : y;  // C takes it from the logistic function.
  }

  /// Of x's first entries and `count` of the step's numbers.
  static Real dot(const Step& step, std::size_t first, std::size_t count, const Entries& x) {
    Real sum = 0;
    for (std::size_t col = 0; col < count; ++col) sum += held(step.numbers[first + col]) * x[col];
    return sum;
  }

  static Entries shares_of(Entries x) {
    const Real top = *std::ranges::max_element(x);
    Real total = 0;
    for (Real& entry : x) total += entry = std::exp(entry - top);
    for (Real& entry : x) entry /= total;
    return x;
  }

  static Entries nearest(const Step& step, const Entries& x) {
    std::multimap<Real, int> rows;
    for (int row = 0; row < step.rows->rows; ++row) {
      Real sum = 0;
      for (int col = 0; col < x.size(); ++col) sum += evinet::square(x[col] - held((*step.rows)(row, col)));
      rows.emplace(sum, row);
    }
    Entries found;
    for (auto next = rows.begin(); next != rows.end() && found.size() < step.size; ++next) {
      const Entries row = stored(step, next->second);
      found.push_back(next->first);
      found.insert(found.end(), row.begin() + x.size(), row.end());
    }
    found.resize(step.size);
    return found;
  }

  Entries operator()(const Step& step, const std::vector<Entries>& arguments) const {
    const auto each = [&](const auto& entry) {
      Entries entries(step.size);
      for (int k = 0; k < step.size; ++k) entries[k] = entry(k);
      return entries;
    };
    const Entries none;
    const Entries& x = arguments.empty() ? none : arguments[0];
    Entries result;
    switch (step.kind) {
      case Kind::input:
        throw std::logic_error("An exported program lacks an input.");
      case Kind::literal:
      case Kind::numbers:
        return each([&](int k) { return held(step.numbers[k]); });
      case Kind::function:
        return each([&](int k) { return function_entry(step, arguments, k); });
      case Kind::join:
        for (const Entries& argument : arguments) result.insert(result.end(), argument.begin(), argument.end());
        break;
      case Kind::pick:
        return each([&](int k) { return x[step.indices[k]]; });
      case Kind::lookup:
        return each([&](int k) { return held(step.numbers[static_cast<int>(x[0]) * step.size + k]); });
      case Kind::linear:
        result.resize(step.size);
        for (const Link& link : step.links) result[link.to] += held(link.weight) * x[link.from];
        break;
      case Kind::dense:
        return each([&](int k) { return dot(step, k * x.size(), x.size(), x); });
      case Kind::squared_norm:
        result = {0};
        for (std::size_t count = 1, first = 0; count <= x.size(); first += count++)
          result[0] += evinet::square(dot(step, first, count, x));
        break;
      case Kind::softmax:
        return shares_of(x);
      case Kind::loop:
        return each(
            [&](int k) { return spelled_body(step, each([k](int i) { return i == k; }), arguments, *this)[0]; });
      case Kind::product:
        return {std::accumulate(x.begin(), x.end(), Real(1), std::multiplies())};
      case Kind::each_row:
        return each([&](int row) { return spelled_for_row(step, x, stored(step, row), *this)[0]; });
      case Kind::nearest:
        return nearest(step, x);
    }
    return result;
  }
};

}  // namespace

template <class Real>
std::vector<Real> computed(const Value& value, Known<std::vector<Real>>& known) {
  return spelled(value, known, Calculator<Real>());
}

template std::vector<float> computed(const Value&, Known<std::vector<float>>&);
template std::vector<double> computed(const Value&, Known<std::vector<double>>&);

}  // namespace evinet::steps
