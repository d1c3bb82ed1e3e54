#include "export/onnx_graph.hpp"

#include <protozero/pbf_writer.hpp>

#include "base/bytes.hpp"
#include "evinet/error.hpp"

namespace evinet {
namespace {

using protozero::pbf_writer;

// Operator set 19 is the first that compares strings.
constexpr int kOperatorSet = 19;
constexpr const char* kMlDomain = "ai.onnx.ml";
constexpr int kMlOperatorSet = 3;
constexpr int kIrVersion = 9;
constexpr std::size_t kMaxGraphBytes = (std::size_t{1} << 31U) - 1024;

// The field numbers of onnx.proto.
enum ModelField { kModelIrVersion = 1, kModelProducer = 2, kModelGraph = 7, kModelOpset = 8 };
enum OpsetField { kOpsetDomain = 1, kOpsetVersion = 2 };
enum GraphField { kGraphNode = 1, kGraphName = 2, kGraphInitializer = 5, kGraphInput = 11, kGraphOutput = 12 };
enum NodeField { kNodeInput = 1, kNodeOutput = 2, kNodeType = 4, kNodeAttribute = 5, kNodeDomain = 7 };
enum AttributeField {
  kAttributeName = 1,
  kAttributeInt = 3,
  kAttributeInts = 8,
  kAttributeStrings = 9,
  kAttributeType = 20
};
enum AttributeType { kAttributeTypeInt = 2, kAttributeTypeInts = 7, kAttributeTypeStrings = 8 };
enum TensorField { kTensorDims = 1, kTensorType = 2, kTensorStrings = 6, kTensorName = 8, kTensorRaw = 9 };
enum ValueField { kValueName = 1, kValueType = 2, kValueDoc = 3 };
enum TypeField { kTypeTensor = 1, kTypeElement = 1, kTypeShape = 2, kShapeDim = 1, kDimParam = 2 };

void check_size(std::size_t bytes) {
  if (bytes <= kMaxGraphBytes) return;
  throw InputError("The model needs more than the 2 GiB that an ONNX file can hold. Export fewer members.");
}

/// The caller adds its value.
pbf_writer attribute_of(pbf_writer& node, std::string_view name, AttributeType type) {
  pbf_writer attribute(node, kNodeAttribute);
  attribute.add_string(kAttributeName, name.data(), name.size());
  attribute.add_enum(kAttributeType, type);
  return attribute;
}

}  // namespace

void OnnxGraph::input(const std::string& name, Type type, std::string_view meaning) {
  declare(kGraphInput, name, type, meaning);
}

void OnnxGraph::output(const std::string& name, Type type, const Value& value) {
  op("Reshape", {value, integers({-1})}, {}, name);
  declare(kGraphOutput, name, type, "");
}

OnnxGraph::Value OnnxGraph::scalar(double value) {
  Value& known = scalars_[value];
  if (known.empty()) known = doubles({&value, 1}, {});
  return known;
}

OnnxGraph::Value OnnxGraph::doubles(std::span<const double> values, Shape shape) {
  return tensor(kDouble, shape, bytes_of(values.data(), values.size()));
}

OnnxGraph::Value OnnxGraph::integers(const std::vector<std::int64_t>& values) {
  return tensor(kInt64, {values.size()}, bytes_of(values.data(), values.size()));
}

OnnxGraph::Value OnnxGraph::strings(std::span<const std::string> values) {
  return tensor(kString, {values.size()}, {}, values);
}

std::string OnnxGraph::finish() const {
  check_size(graph_.size());
  std::string name;
  pbf_writer(name).add_string(kGraphName, "evinet");
  std::string bytes;
  pbf_writer model(bytes);
  model.add_int64(kModelIrVersion, kIrVersion);
  model.add_string(kModelProducer, "evinet");
  model.add_bytes_vectored(kModelGraph, name, graph_);
  pbf_writer(model, kModelOpset).add_int64(kOpsetVersion, kOperatorSet);
  if (uses_ml_) {
    pbf_writer operators(model, kModelOpset);
    operators.add_string(kOpsetDomain, kMlDomain);
    operators.add_int64(kOpsetVersion, kMlOperatorSet);
  }
  return bytes;
}

OnnxGraph::Value OnnxGraph::tensor(Type type, Shape shape, std::string_view raw, std::span<const std::string> texts) {
  check_size(graph_.size() + raw.size());
  Value name = fresh();
  pbf_writer graph(graph_);
  pbf_writer message(graph, kGraphInitializer);
  for (const std::size_t extent : shape) message.add_uint64(kTensorDims, extent);
  message.add_int32(kTensorType, type);
  for (const std::string& text : texts) message.add_bytes(kTensorStrings, text);
  message.add_string(kTensorName, name);
  if (!raw.empty()) message.add_bytes(kTensorRaw, raw.data(), raw.size());
  return name;
}

OnnxGraph::Value OnnxGraph::op(std::string_view type, const std::vector<Value>& inputs, Attributes attributes,
                               Value result) {
  if (result.empty()) result = fresh();
  pbf_writer graph(graph_);
  pbf_writer message(graph, kGraphNode);
  for (const Value& value : inputs) message.add_string(kNodeInput, value);
  message.add_string(kNodeOutput, result);
  message.add_string(kNodeType, type.data(), type.size());
  for (const auto& [name, value] : attributes)
    attribute_of(message, name, kAttributeTypeInt).add_int64(kAttributeInt, value);
  return result;
}

OnnxGraph::Value OnnxGraph::place_among(const Value& texts, std::span<const std::string> keys) {
  uses_ml_ = true;
  Value result = fresh();
  pbf_writer graph(graph_);
  pbf_writer message(graph, kGraphNode);
  message.add_string(kNodeInput, texts);
  message.add_string(kNodeOutput, result);
  message.add_string(kNodeType, "LabelEncoder");
  message.add_string(kNodeDomain, kMlDomain);
  attribute_of(message, "default_int64", kAttributeTypeInt).add_int64(kAttributeInt, 0);
  {
    pbf_writer attribute = attribute_of(message, "keys_strings", kAttributeTypeStrings);
    for (const std::string& key : keys) attribute.add_bytes(kAttributeStrings, key);
  }
  pbf_writer attribute = attribute_of(message, "values_int64s", kAttributeTypeInts);
  for (std::int64_t place = 1; place <= std::ssize(keys); ++place) attribute.add_int64(kAttributeInts, place);
  return result;
}

void OnnxGraph::declare(int field, const std::string& name, Type type, std::string_view meaning) {
  pbf_writer graph(graph_);
  pbf_writer value(graph, field);
  value.add_string(kValueName, name);
  if (!meaning.empty()) value.add_string(kValueDoc, meaning.data(), meaning.size());
  pbf_writer value_type(value, kValueType);
  pbf_writer tensor_type(value_type, kTypeTensor);
  tensor_type.add_int32(kTypeElement, type);
  pbf_writer shape(tensor_type, kTypeShape);
  pbf_writer(shape, kShapeDim).add_string(kDimParam, "rows");
}

}  // namespace evinet
