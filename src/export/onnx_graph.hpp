#pragma once
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace evinet {

/// Writes an ONNX model, one operator at a time. A value is known by its name.
class OnnxGraph {
 public:
  using Value = std::string;
  using Shape = std::initializer_list<std::size_t>;
  using Attributes = std::initializer_list<std::pair<std::string_view, std::int64_t>>;
  /// TensorProto.DataType.
  enum Type { kFloat = 1, kInt64 = 7, kString = 8, kBool = 9, kDouble = 11 };

  /// Every inner value's name starts with `prefix`, which must start no input's or output's name. `real` is the type of
  /// its numbers.
  OnnxGraph(std::string prefix, Type real) : prefix_(std::move(prefix)), real_(real) {}

  [[nodiscard]] Type real() const { return real_; }

  /// Each has one entry for each row.
  void input(const std::string& name, Type type, std::string_view meaning);
  void output(const std::string& name, Type type, const Value& value);

  Value scalar(double value);
  /// Stored row after row.
  Value reals(std::span<const double> values, Shape shape);
  Value integers(const std::vector<std::int64_t>& values);
  Value strings(std::span<const std::string> values);

  /// Its result gets a fresh name unless one is given.
  Value op(std::string_view type, const std::vector<Value>& inputs, Attributes attributes = {}, Value result = {});

  /// For each text, 1 + its place among `keys`, or 0. It needs the operator set ai.onnx.ml, and no matrix of matches.
  Value place_among(const Value& texts, std::span<const std::string> keys);

  /// The indices of the `count` least entries of a column, least first.
  Value least(const Value& column, int count);

  /// A matrix whose rows are what `body` makes of each row of `matrix`, taken one at a time, so that the memory for
  /// the body's values does not grow with their number. The body takes a vector, and gives `size` numbers.
  Value map_rows(const Value& matrix, int size, const std::function<Value(const Value&)>& body);

  /// The bytes of the file. Throws InputError if they pass the 2 GiB that the format allows. `doc` may be empty.
  [[nodiscard]] std::string finish(const std::string& doc) const;

 private:
  Value fresh() { return prefix_ + std::to_string(count_++); }
  /// Where a node belongs: outside a loop, unless it reads what the loop changes.
  std::string& graph_for(const std::vector<Value>& inputs, const std::vector<Value>& outputs);
  Value tensor(Type type, Shape shape, std::string_view raw, std::span<const std::string> texts = {});
  /// A vector whose length has the name `extent` or, if that is null, a scalar.
  void declare(int field, const std::string& name, Type type, std::string_view meaning, const char* extent = "rows");

  std::string prefix_;
  Type real_;
  std::string graph_;        ///< The fields of GraphProto so far.
  std::string body_;         ///< Those of the loop that map_rows is writing.
  std::set<Value> in_body_;  ///< The values that depend on that loop's row.
  std::map<double, Value> scalars_;
  int count_ = 0;
  bool uses_ml_ = false;
};

}  // namespace evinet
