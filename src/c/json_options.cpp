#include "c/json_options.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/phrase.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"

namespace evinet::c {
namespace {

using Json = nlohmann::json;

void read_object(const Json& object, std::initializer_list<JsonOption> options);

/// Sets a place from the value of one option.
struct OptionReader {
  const std::string& name;

  void expect(bool holds, const Json& value, const char* wanted) const {
    if (holds) return;
    const std::string given = value.is_structured() ? fmt::format("an {}", value.type_name()) : printable(value.dump());
    throw InputError(phrase("{} takes {}, not {}.", Phrase::option(name), wanted, given));
  }

  void read(const Json& value, bool& place) const {
    expect(value.is_boolean(), value, "true or false");
    place = value.get<bool>();
  }

  void read(const Json& value, double& place) const {
    expect(value.is_number(), value, "a number");
    place = value.get<double>();
  }

  void read(const Json& value, int& place) const {
    const double number = value.is_number() ? value.get<double>() : NAN;
    expect(number == std::floor(number), value, "a whole number");
    expect(std::fabs(number) <= std::numeric_limits<int>::max(), value, "a whole number of 32 bits");
    place = static_cast<int>(number);
  }

  void read(const Json& value, std::string& place) const {
    expect(value.is_string() || value.is_number(), value, "text or a number");
    place = value.is_string() ? value.get<std::string>() : value.dump();
  }

  template <class T>
  void read(const Json& value, std::optional<T>& place) const {
    read(value, place.emplace());
  }

  void read(const Json& value, Setting& setting) const { read(value, setting.value); }

  void read(const Json& value, Range& range) const {
    std::optional<double> low;
    std::optional<double> high;
    if (value.is_object()) {
      read_object(value, {{"low", &low}, {"high", &high}, {"step", &range.step}});
    } else {
      read(value, range.values);
    }
    if (range.values.empty() && !(low && high)) {
      throw InputError(phrase("{range} for {} needs a low and a high end, or some values.", in_quotes(range.column)));
    }
    range.low = low.value_or(0);
    range.high = high.value_or(0);
  }

  template <class T>
  void read(const Json& value, std::vector<T>& place) const {
    if constexpr (requires(T item) { item.column; }) {
      expect(value.is_object(), value, "values by the names of columns");
      for (const auto& [column, own] : value.items()) read(own, place.emplace_back(T{.column = column}));
    } else if (value.is_array()) {
      for (const Json& item : value) read(item, place.emplace_back());
    } else {
      read(value, place.emplace_back());
    }
  }
};

void read_object(const Json& object, std::initializer_list<JsonOption> options) {
  std::vector<std::string> names;
  for (const JsonOption& option : options) names.emplace_back(option.name);
  for (const auto& item : object.items()) {
    const auto found = std::ranges::find(names, item.key());
    if (found == names.end()) {
      throw InputError(phrase("There is no option {} here.", in_quotes(item.key())),
                       names.empty() ? Phrase() : phrase("The options are {}.", quoted_list(names)));
    }
    if (item.value().is_null()) continue;
    std::visit([&](auto* place) { OptionReader{item.key()}.read(item.value(), *place); },
               options.begin()[found - names.begin()].place);
  }
}

}  // namespace

void read_options(const char* json, std::initializer_list<JsonOption> options) {
  if (json == nullptr) return;
  const Json object = Json::parse(json, nullptr, false);
  if (!object.is_object()) throw InputError("The options are not a JSON object.");
  read_object(object, options);
}

}  // namespace evinet::c
