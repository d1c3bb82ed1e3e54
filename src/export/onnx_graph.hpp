#pragma once
#include <cstdint>
#include <initializer_list>
#include <map>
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
  enum Type { kInt64 = 7, kString = 8, kBool = 9, kDouble = 11 };

  /// Every inner value's name starts with `prefix`, which must start no input's or output's name.
  explicit OnnxGraph(std::string prefix) : prefix_(std::move(prefix)) {}

  /// Each has one entry for each row.
  void input(const std::string& name, Type type, std::string_view meaning);
  void output(const std::string& name, Type type, const Value& value);

  Value scalar(double value);
  /// Stored row after row.
  Value doubles(std::span<const double> values, Shape shape);
  Value integers(const std::vector<std::int64_t>& values);
  Value strings(std::span<const std::string> values);

  /// Its result gets a fresh name unless one is given.
  Value op(std::string_view type, const std::vector<Value>& inputs, Attributes attributes = {}, Value result = {});

  /// For each text, 1 + its place among `keys`, or 0. It needs the operator set ai.onnx.ml, and no matrix of matches.
  Value place_among(const Value& texts, std::span<const std::string> keys);

  /// The bytes of the file. Throws InputError if they pass the 2 GiB that the format allows.
  [[nodiscard]] std::string finish() const;

 private:
  Value fresh() { return prefix_ + std::to_string(count_++); }
  Value tensor(Type type, Shape shape, std::string_view raw, std::span<const std::string> texts = {});
  void declare(int field, const std::string& name, Type type, std::string_view meaning);

  std::string prefix_;
  std::string graph_;  ///< The fields of GraphProto so far.
  std::map<double, Value> scalars_;
  int count_ = 0;
  bool uses_ml_ = false;
};

}  // namespace evinet
