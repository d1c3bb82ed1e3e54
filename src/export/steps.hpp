#pragma once
#include <algorithm>
#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "base/matrix.hpp"
#include "export/step_functions.hpp"

// The primitive steps of an exported program. Arithmetic on a Value computes nothing: it records a step, which each
// export spells in its own way.
namespace evinet::steps {

struct Link {
  int from = 0;
  int to = 0;
  double weight = 0;
};

/// Training rows. Steps that share a pointer share one table in the export.
using StoredRows = std::shared_ptr<const Matrix>;

inline std::vector<double> row_by_row(const Matrix& matrix) {
  std::vector<double> entries;
  entries.reserve(matrix.values.size());
  for (int row = 0; row < matrix.rows; ++row) {
    for (int col = 0; col < matrix.cols; ++col) entries.push_back(matrix(row, col));
  }
  return entries;
}

struct Step;

/// A vector for each row of data. In a function, one of size 1 stands for any size.
struct Value : std::shared_ptr<Step> {
  Value(double literal);
  Value(Step step);
};

enum class Kind {
  input,         ///< The export supplies it.
  literal,       ///< numbers[0], a part of the formula.
  numbers,       ///< `numbers`, a part of the model.
  function,      ///< `function` of the arguments, entry by entry.
  join,          ///< The arguments, end to end.
  pick,          ///< The argument's entries at `indices`.
  lookup,        ///< The row of the table `numbers` whose index is the argument.
  linear,        ///< Entry `to` is the sum of weight * argument[from] over `links`.
  dense,         ///< M argument, where `numbers` is M, row by row.
  squared_norm,  ///< |M argument|^2, where `numbers` is the lower triangular M, packed by rows.
  softmax,
  loop,     ///< Entry k is body[1] when the input body[0] is the k-th unit vector. It reads nothing else but the
            ///< arguments.
  product,  ///< Of the argument's entries.
  /// Entry r is body[2] when the input body[0] is the argument, and the input body[1] is row r of `rows`. It reads no
  /// other input.
  each_row,
  /// The argument is a point in the first columns of `rows`. For as many of the nearest rows as fill the size, nearest
  /// first: the squared distance, then the row's other columns.
  nearest,
};

struct Step {
  Kind kind = Kind::input;
  int size = 1;
  std::vector<Value> arguments;
  const Function* function = nullptr;
  std::vector<double> numbers;
  std::vector<int> indices;
  std::vector<Link> links;
  std::vector<Value> body;
  StoredRows rows;
  std::string_view name;  ///< A step with a name gets a variable; one without may be written where it is used.
  bool varies = kind == Kind::input;  ///< From row to row.

  /// How many rows a `nearest` step finds.
  [[nodiscard]] int neighbours() const { return size / (1 + rows->cols - arguments[0]->size); }
};

inline Value::Value(double literal) : Value(Step{.kind = Kind::literal, .numbers = {literal}}) {}
inline Value::Value(Step step) : shared_ptr(std::make_shared<Step>(std::move(step))) {
  for (const Value& argument : get()->arguments) get()->varies |= argument->varies;
}

inline Value named(std::string_view name, Value value) {
  if (value->name.empty() && value->kind != Kind::literal) value->name = name;
  return value;
}

/// The same step under a name of its own. `value` stays as it is.
inline Value named_copy(std::string_view name, const Value& value) {
  Step step = *value;
  step.name = name;
  return step;
}

inline Value call(const Function& function, const std::vector<Value>& arguments) {
  Step step{.kind = Kind::function, .arguments = arguments, .function = &function};
  for (const Value& argument : arguments) step.size = std::max(step.size, argument->size);
  return step;
}

inline bool is(const Value& x, double literal) { return x->kind == Kind::literal && x->numbers[0] == literal; }
inline Value operator+(const Value& x, const Value& y) { return is(y, 0) ? x : is(x, 0) ? y : call(kAdd, {x, y}); }
inline Value operator-(const Value& x, const Value& y) {
  return is(y, 0) ? x : x.get() == y.get() ? 0 : call(kSubtract, {x, y});
}
inline Value operator*(const Value& x, const Value& y) {
  return is(x, 1) || is(y, 0) ? y : is(y, 1) || is(x, 0) ? x : call(kMultiply, {x, y});
}
inline Value operator/(const Value& x, const Value& y) { return is(y, 1) || is(x, 0) ? x : call(kDivide, {x, y}); }
inline Value operator-(const Value& x) { return -1 * x; }
inline Value square(const Value& x) { return is(x, 0) ? x : call(kSquare, {x}); }
inline Value sqrt(const Value& x) { return call(kSqrt, {x}); }
inline Value exp(const Value& x) { return is(x, 0) ? 1 : call(kExp, {x}); }
inline Value expm1(const Value& x) { return is(x, 0) ? x : call(kExpm1, {x}); }
inline Value log(const Value& x) { return call(kLog, {x}); }
inline Value at_least(const Value& x, const Value& low) { return call(kAtLeast, {x, low}); }
inline Value at_most(const Value& x, const Value& high) { return call(kAtMost, {x, high}); }
inline Value clamp(const Value& x, const Value& low, const Value& high) { return call(kClamp, {x, low, high}); }
inline Value clamped(const Value& x, const Value& low, const Value& high) { return clamp(x, low, high); }
inline Value sin(const Value& x) { return call(kSin, {x}); }
inline Value cos(const Value& x) { return call(kCos, {x}); }
inline Value tanh(const Value& x) { return call(kTanh, {x}); }
inline Value logistic(const Value& x) { return call(kLogistic, {x}); }
inline Value softplus(const Value& x) { return call(kSoftplus, {x}); }

inline Value numbers(const std::vector<double>& values) {
  return Step{.kind = Kind::numbers, .size = static_cast<int>(values.size()), .numbers = values};
}
inline Value join(const std::vector<Value>& values) {
  Step step{Kind::join, 0, values};
  for (const Value& value : values) step.size += value->size;
  return values.size() == 1 ? values.front() : step;
}
inline Value join(const Value& x, const Value& y) { return join({x, y}); }
inline Value pick(const Value& x, const std::vector<int>& indices) {
  return Step{.kind = Kind::pick, .size = static_cast<int>(indices.size()), .arguments = {x}, .indices = indices};
}
/// For each k of `outputs`, entry `group - 1` of that list of terms[k]; or `otherwise`, if `group` is 0.
template <class Terms>
Value lookup(const Value& group, const std::vector<Terms>& terms, const std::vector<int>& outputs,
             std::vector<double> Terms::*list, double otherwise) {
  Step step{.kind = Kind::lookup, .size = static_cast<int>(outputs.size()), .arguments = {group}};
  step.numbers.assign(outputs.size(), otherwise);
  for (int level = 0; level < (terms.front().*list).size(); ++level) {
    for (const int k : outputs) step.numbers.push_back((terms[k].*list)[level]);
  }
  return step;
}
inline Value linear(const Value& x, int size, const std::vector<Link>& links) {
  return Step{.kind = Kind::linear, .size = size, .arguments = {x}, .links = links};
}
inline Value dense(const Value& x, std::vector<double> rows) {
  return Step{.kind = Kind::dense,
              .size = static_cast<int>(rows.size()) / x->size,
              .arguments = {x},
              .numbers = std::move(rows)};
}
inline Value softmax(const Value& logits) { return Step{Kind::softmax, logits->size, {logits}}; }

/// What an export has made of each step so far.
template <class Spelling>
using Known = std::map<std::shared_ptr<Step>, Spelling>;

/// Calls `spell(step, spellings of its arguments)` once for each unknown step that `value` needs, in order.
template <class Spelling>
const Spelling& spelled(const Value& value, Known<Spelling>& known, const auto& spell) {
  if (const auto found = known.find(value); found != known.end()) return found->second;
  std::vector<Spelling> arguments;
  arguments.reserve(value->arguments.size());
  for (const Value& argument : value->arguments) arguments.push_back(spelled(argument, known, spell));
  return known.emplace(value, spell(*value, std::move(arguments))).first->second;
}

/// The body of a loop, for one spelling of its unit vector.
template <class Spelling>
Spelling spelled_body(const Step& loop, Spelling unit, const std::vector<Spelling>& arguments, const auto& spell) {
  Known<Spelling> known = {{loop.body[0], std::move(unit)}};
  for (int index = 0; index < arguments.size(); ++index) known.emplace(loop.arguments[index], arguments[index]);
  return spelled(loop.body[1], known, spell);
}

/// The body of an `each_row` step, for spellings of its argument and of a stored row.
template <class Spelling>
Spelling spelled_for_row(const Step& step, Spelling argument, Spelling row, const auto& spell) {
  Known<Spelling> known = {{step.body[0], std::move(argument)}, {step.body[1], std::move(row)}};
  return spelled(step.body[2], known, spell);
}

}  // namespace evinet::steps
