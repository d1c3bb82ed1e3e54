#include "model/model_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/bytes.hpp"
#include "base/json_text.hpp"
#include "evinet/error.hpp"
#include "evinet/option_table.hpp"
#include "model/stored_fields.hpp"
#include "network/topology.hpp"
#include "table/encoding_json.hpp"

namespace evinet {
namespace {

using FileJson = nlohmann::json;

constexpr std::string_view kFormatName = "evinet-model";
constexpr std::array<std::string_view, 3> kLikelihoodNames = {"gaussian", "bernoulli", "softmax"};

/// What reading `json` back would give: text that is UTF-8, and null for a number that is not finite.
FileJson as_stored(const FileJson& json) { return FileJson::parse(json_text(json)); }

/// The functions of each direction are gathered in a struct so that they can call each other in any order.
struct ToJson {
  template <class T>
  static FileJson of(T& value) {
    if constexpr (std::is_integral_v<T>) {
      return value;
    } else {
      auto object = FileJson::object();
      stored::fields(value, [&](const char* name, auto& member) { object[name] = of(member); });
      return object;
    }
  }
  template <class T>
  static FileJson of(std::vector<T>& values) {
    auto array = FileJson::array();
    for (T& value : values) array.push_back(of(value));
    return array;
  }
  template <class T>
  static FileJson of(std::optional<T>& value) {
    return value ? of(*value) : FileJson();
  }
  static FileJson of(double& value) { return std::isfinite(value) ? FileJson(value) : FileJson(); }
  static FileJson of(std::string& text) { return as_stored(text); }
  static FileJson of(Topology& topology) {
    std::vector<Layer> layers(topology.layers, topology.layers + topology.count);
    return of(layers);
  }
  static FileJson of(Activation& activation) { return activation_name(activation); }
  static FileJson of(Likelihood& likelihood) { return kLikelihoodNames.at(static_cast<int>(likelihood)); }
  static FileJson of(StopReason& reason) { return kStopReasonNames.at(static_cast<int>(reason)); }
  static FileJson of(stored::Packed& packed) { return to_base64(packed.values); }
  static FileJson of(Encoding& encoding) { return as_stored(encoding_to_json(encoding)); }
  static FileJson of(FitOptions& options) { return FileJson::parse(options_to_json(options)); }
};

struct FromJson {
  const char* field = "";  ///< The innermost field being read.

  void expect(bool holds) const {
    if (!holds) throw InputError(fmt::format("the field \"{}\" is missing or holds a wrong value", field));
  }

  template <class T>
  void read(const FileJson& json, T& value) const {
    if constexpr (std::is_integral_v<T>) {
      expect(json.is_number_integer() && (json.is_number_unsigned() ? std::in_range<T>(json.get<std::uint64_t>())
                                                                    : std::in_range<T>(json.get<std::int64_t>())));
      value = json.get<T>();
    } else {
      expect(json.is_object());
      stored::fields(value, [&](const char* name, auto& member) {
        const FromJson inner{name};
        inner.expect(json.contains(name));
        inner.read(json[name], member);
      });
    }
  }
  template <class T>
  void read(const FileJson& json, std::vector<T>& values) const {
    expect(json.is_array());
    values.clear();
    for (const FileJson& item : json) read(item, values.emplace_back());
  }
  template <class T>
  void read(const FileJson& json, std::optional<T>& value) const {
    if (!json.is_null()) read(json, value.emplace());
  }
  /// Null stands for a number that was not finite; check_model refuses it wherever predictions depend on it.
  void read(const FileJson& json, double& value) const {
    expect(json.is_number() || json.is_null());
    value = json.is_null() ? std::numeric_limits<double>::quiet_NaN() : json.get<double>();
  }
  void read(const FileJson& json, bool& value) const {
    expect(json.is_boolean());
    value = json.get<bool>();
  }
  void read(const FileJson& json, std::string& value) const { value = text(json); }
  void read(const FileJson& json, Topology& topology) const {
    std::vector<Layer> layers;
    expect(json.size() <= kMaxLayers);
    read(json, layers);
    topology.count = static_cast<int>(layers.size());
    std::copy(layers.begin(), layers.end(), topology.layers);
  }
  void read(const FileJson& json, Activation& value) const { value = present(activation_named(text(json))); }
  void read(const FileJson& json, Likelihood& value) const { value = named<Likelihood>(json, kLikelihoodNames); }
  void read(const FileJson& json, StopReason& value) const { value = named<StopReason>(json, kStopReasonNames); }
  void read(const FileJson& json, stored::Packed& value) const {
    value.values = present(doubles_from_base64(text(json)));
  }
  static void read(const FileJson& json, Encoding& value) { value = encoding_from_json(json); }
  static void read(const FileJson& json, FitOptions& value) { value = options_from_json(json.dump()); }

  [[nodiscard]] const std::string& text(const FileJson& json) const {
    expect(json.is_string());
    return json.get_ref<const std::string&>();
  }
  template <class T>
  [[nodiscard]] T present(std::optional<T> value) const {
    expect(value.has_value());
    return std::move(value).value_or(T());
  }
  template <class Enum>
  [[nodiscard]] Enum named(const FileJson& json, std::span<const std::string_view> names) const {
    const auto found = std::find(names.begin(), names.end(), text(json));
    expect(found != names.end());
    return static_cast<Enum>(found - names.begin());
  }
};

/// Counts brackets and commas before parsing, since a parsed value takes far more memory than its text.
void check_json_limits(std::string_view text, std::string_view name, std::string_view remedy) {
  const auto refuse = [&](std::string_view verb, int limit, std::string_view noun) {
    throw InputError(fmt::format("{}: its JSON {} more than the limit of {} {}. {}", name, verb, limit, noun, remedy));
  };
  int depth = 0;
  int values = 0;
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') quoted = !quoted;
    if (letter == '\\') ++at;
    if (quoted) continue;
    const bool opens = letter == '[' || letter == '{';
    if (opens && ++depth > kMaxJsonDepth) refuse("is nested", kMaxJsonDepth, "levels deep");
    if (letter == ']' || letter == '}') --depth;
    if ((opens || letter == ',') && ++values > kMaxJsonValues) refuse("holds", kMaxJsonValues, "values");
  }
}

/// Spells out the content, so that the checksum survives another layout, order of keys or spelling of a number.
void append_content(const FileJson& json, std::string& content) {
  const auto append = [&](char tag, std::string_view bytes) {
    const std::uint64_t size = bytes.size();
    content.append(1, tag).append(bytes_of(&size)).append(bytes);
  };
  if (json.is_number()) {
    const double value = json.get<double>() + 0.0;  // The sum is never -0.
    content.append(1, 'n').append(bytes_of(&value));
  } else if (json.is_string()) {
    const Digest value = digest(json.get_ref<const std::string&>());
    append('s', bytes_of(&value));
  } else if (json.is_structured()) {
    content += json.is_array() ? '[' : '{';
    for (auto item = json.begin(); item != json.end(); ++item) {
      if (json.is_object()) append('k', item.key());
      append_content(*item, content);
    }
    content += ']';
  } else {
    append('w', json.dump());
  }
}

std::string content_checksum(const FileJson& json) {
  std::string content;
  append_content(json, content);
  return to_hex(digest(content));
}

/// `text` must be within the limits.
FileJson parse_object(std::string_view text) {
  FileJson json = FileJson::parse(text, nullptr, false);
  if (!json.is_object()) throw InputError("it is cut short or is not JSON");
  return json;
}

/// `json` must be as it will be read back, or the checksum would not match.
std::string sealed_text(FileJson json) {
  json.erase("checksum");
  json["checksum"] = content_checksum(json);
  // The format comes first, so that even a file cut short says what it is.
  std::string lines;
  const auto move_field = [&](const std::string& name) {
    if (!json.contains(name)) return;
    lines += fmt::format("{}\n{}: {}", lines.empty() ? "{" : ",", json_text(FileJson(name)), json_text(json[name]));
    json.erase(name);
  };
  for (const char* name : {"format", "format_version", "checksum", "encoding", "fit"}) move_field(name);
  while (!json.empty()) move_field(std::string(json.begin().key()));
  return std::move(lines) + "\n}\n";
}

}  // namespace

std::string with_checksum(std::string_view text) {
  check_json_limits(text, "The file", "Evinet did not write it.");
  return sealed_text(parse_object(text));
}

std::string model_text(const ModelData& model) {
  // One list of fields serves both directions, so it takes a mutable model; ToJson only reads.
  FileJson json = ToJson::of(const_cast<ModelData&>(model));
  json["format"] = kFormatName;
  json["format_version"] = kModelFormatVersion;
  std::string text = sealed_text(std::move(json));
  check_json_limits(text, "The model", "Lower --members.");
  if (text.size() > kMaxModelBytes) {
    throw InputError(fmt::format("The model would pass the limit of {} GiB. Lower --members.", kMaxModelBytes >> 30U));
  }
  return text;
}

ModelData parse_model(std::string_view text, std::string_view name) {
  constexpr std::string_view kRemedy = "Give the file that evinet fit --out wrote.";
  const bool named = text.find(fmt::format("\"{}\"", kFormatName)) != std::string_view::npos;
  const bool opens = text.find_first_not_of(" \t\r\n") == text.find_first_of("[{");
  if (named || opens) check_json_limits(text, name, kRemedy);
  if (!named) throw InputError(fmt::format("{}: not an Evinet model. {}", name, kRemedy));
  int version = 0;
  try {
    FileJson json = parse_object(text);
    FromJson{"format_version"}.read(json["format_version"], version);
    if (version <= kModelFormatVersion) {
      FromJson{"format"}.expect(version >= 1 && json["format"] == kFormatName);
      const std::string checksum = FromJson{"checksum"}.text(json["checksum"]);
      json.erase("checksum");
      if (checksum != content_checksum(json)) throw InputError("its content does not match its checksum");
      ModelData model;
      FromJson{}.read(json, model);
      check_model(model);
      return model;
    }
  } catch (const InputError& error) {
    std::string_view fault = error.what();
    if (fault.ends_with('.')) fault.remove_suffix(1);
    throw InputError(
        fmt::format("{}: the model is damaged: {}. Restore the file from a copy, or fit again.", name, fault));
  }
  throw InputError(
      fmt::format("{}: the model has format version {}, but this Evinet reads versions up to {}. "
                  "Install a newer Evinet.",
                  name, version, kModelFormatVersion));
}

}  // namespace evinet
