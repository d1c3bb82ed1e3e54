#include "base/json_text.hpp"
#include "base/phrase.hpp"
#include "evinet/error.hpp"
#include "evinet/option_table.hpp"
#include "options/fields.hpp"

namespace evinet {
namespace {

std::string json_item(const OptionInfo& option, const nlohmann::json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number()) return value.dump();
  throw InputError(phrase("{} cannot be of type {}.", Phrase::option(option.name), value.type_name()),
                   phrase("Give text or a number."));
}

}  // namespace

std::string options_to_json(const FitOptions& options) {
  auto json = nlohmann::json::object();
  for (const OptionInfo& option : option_table()) {
    if (const nlohmann::json value = option_value(options, option.name); !value.empty()) json[option.name] = value;
  }
  return json_text(json);
}

FitOptions options_from_json(std::string_view json, FitOptions base) {
  const auto object = nlohmann::json::parse(json, nullptr, false);
  if (!object.is_object()) throw InputError("The options are not a JSON object.");
  for (const auto& [name, value] : object.items()) {
    const OptionInfo& option = option_named(name);
    if (value.is_null()) {
      reset_option(base, name);
    } else if (value.is_array() && option.is_list()) {
      std::vector<std::string> items;
      for (const auto& item : value) items.push_back(json_item(option, item));
      set_option_items(base, name, items);
    } else {
      set_option(base, name, json_item(option, value));
    }
  }
  return base;
}

}  // namespace evinet
