#pragma once
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>
#include <utility>

#include "base/bytes.hpp"
#include "base/json_text.hpp"
#include "evinet/error.hpp"
#include "evinet/option_table.hpp"
#include "model/stored_fields.hpp"

// To and from JSON, for any struct that stored_fields.hpp lists.
namespace evinet::stored {

using Json = nlohmann::json;

/// Gives what reading the text back would: strings that are UTF-8, and null for a number that is not finite.
struct Writer {
  Json object = Json::object();

  template <class T>
  void operator()(const char* key, const T& member) {
    object[key] = of(member);
  }
  template <class T>
  void operator()(const char* key, const T& member, const std::type_identity_t<T>& fallback) {
    if (Json json = of(member); json != of(fallback)) object[key] = std::move(json);
  }

  template <class T>
  static Json of(const T& value) {
    if constexpr (std::is_integral_v<T>) {
      return value;
    } else if constexpr (std::is_enum_v<T>) {
      return name(value);
    } else {
      Writer writer;
      fields(const_cast<T&>(value), writer);  // One list of fields serves both directions; this one only reads.
      return std::move(writer.object);
    }
  }
  template <class T>
  static Json of(const std::vector<T>& values) {
    auto array = Json::array();
    for (const T& value : values) array.push_back(of(value));
    return array;
  }
  template <class T>
  static Json of(const std::optional<T>& value) {
    return value ? of(*value) : Json();
  }
  static Json of(double value) { return std::isfinite(value) ? Json(value) : Json(); }
  static Json of(const std::string& text) { return Json::parse(json_text(Json(text))); }
  static Json of(const Topology& shape) { return of(std::vector<Layer>(shape.layers, shape.layers + shape.count)); }
  static Json of(const Packed& packed) { return to_base64(bytes_of(packed.values.data(), packed.values.size())); }
  static Json of(const std::vector<float>& values) { return to_base64(bytes_of(values.data(), values.size())); }
  static Json of(const FitOptions& options) { return Json::parse(options_to_json(options)); }
};

/// Throws InputError, which names the field, for one that is absent or of the wrong type. check_model checks values.
struct Reader {
  const Json& json;
  std::string path;  ///< As in "encoding.columns.name".

  template <class T>
  void operator()(const char* key, T&& member) const {
    const Reader inner{json.contains(key) ? json[key] : json, path.empty() ? key : path + '.' + key};
    inner.expect(json.contains(key));
    inner.read(member);
  }
  template <class T>
  void operator()(const char* key, T& member, const std::type_identity_t<T>& fallback) const {
    member = fallback;
    if (json.contains(key)) (*this)(key, member);
  }

  void expect(bool holds) const {
    if (!holds) throw InputError(fmt::format("the field \"{}\" is missing or holds a wrong value.", path));
  }

  template <class T>
  void read(T& value) const {
    if constexpr (std::is_integral_v<T>) {
      expect(json.is_number_integer() && (json.is_number_unsigned() ? std::in_range<T>(json.get<std::uint64_t>())
                                                                    : std::in_range<T>(json.get<std::int64_t>())));
      value = json.get<T>();
    } else if constexpr (std::is_enum_v<T>) {
      for (int index = 0; name(value = static_cast<T>(index)) != text(); ++index) expect(!name(value).empty());
      expect(!text().empty());
    } else {
      expect(json.is_object());
      fields(value, *this);
    }
  }
  template <class T>
  void read(std::vector<T>& values) const {
    expect(json.is_array());
    values.clear();
    for (const Json& item : json) Reader{item, path}.read(values.emplace_back());
  }
  template <class T>
  void read(std::optional<T>& value) const {
    json.is_null() ? value.reset() : read(value.emplace());
  }
  /// Null stands for a number that was not finite; check_model refuses it wherever predictions depend on it.
  void read(double& value) const {
    expect(json.is_number() || json.is_null());
    value = json.is_null() ? std::numeric_limits<double>::quiet_NaN() : json.get<double>();
  }
  void read(bool& value) const {
    expect(json.is_boolean());
    value = json.get<bool>();
  }
  void read(std::string& value) const { value = text(); }
  void read(Topology& topology) const {
    std::vector<Layer> layers;
    expect(json.size() <= kMaxLayers);
    read(layers);
    topology.count = static_cast<int>(layers.size());
    std::copy(layers.begin(), layers.end(), topology.layers);
  }
  template <class T>
  void unpack(std::vector<T>& values) const {
    const std::optional<std::string> bytes = from_base64(text());
    expect(bytes && bytes->size() % sizeof(T) == 0);
    values.resize(bytes->size() / sizeof(T));
    std::ranges::copy(*bytes, reinterpret_cast<char*>(values.data()));
  }
  void read(Packed& packed) const { unpack(packed.values); }
  void read(std::vector<float>& values) const { unpack(values); }
  void read(FitOptions& value) const { value = options_from_json(json.dump()); }

  [[nodiscard]] const std::string& text() const {
    expect(json.is_string());
    return json.get_ref<const std::string&>();
  }
};

}  // namespace evinet::stored
