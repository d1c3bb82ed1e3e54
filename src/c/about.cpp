// What the library says of itself.
#include "c/guard.hpp"
#include "c/handles.hpp"
#include "evinet/option_table.hpp"
#include "evinet/version.hpp"

namespace evinet::c {
namespace {

std::string type_name(const OptionInfo& option) {
  switch (option.type) {
    case OptionType::integer:
      return "integer";
    case OptionType::number:
      return "number";
    case OptionType::choice:
      return "choice";
    case OptionType::text_list:
      return "text_list";
    case OptionType::integer_list:
      return "integer_list";
    case OptionType::text:
      break;
  }
  return "text";
}

}  // namespace

extern "C" {

const char* evinet_version() { return version().data(); }  // A view of a literal.

evinet_status evinet_fit_options(evinet_result** result) {
  return guarded(result, [] {
    evinet_result columns;
    const auto add = [&](const char* name, const auto& field) {
      std::vector<std::string> cells;
      std::ranges::transform(option_table(), std::back_inserter(cells), std::identity(), field);
      columns.add(name, std::move(cells));
    };
    add("name", &OptionInfo::name);
    add("type", type_name);
    add("value_name", &OptionInfo::value_name);
    add("allowed", &OptionInfo::allowed);
    add("help", &OptionInfo::help);
    return columns;
  });
}

}  // extern "C"
}  // namespace evinet::c
