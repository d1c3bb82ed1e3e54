#pragma once
#include <initializer_list>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "evinet/suggest.hpp"

namespace evinet::c {

/// An option, and where its value goes.
struct JsonOption {
  const char* name;
  std::variant<bool*, int*, double*, std::string*, std::optional<bool>*, std::optional<int>*, std::optional<double>*,
               std::optional<std::string>*, std::vector<double>*, std::vector<std::string>*, std::vector<Range>*,
               std::vector<Setting>*>
      place;
};

/// Sets those of `options` that a JSON object gives; NULL gives none. One value may stand for a list, and a number for
/// its text. Throws InputError for any other name, and for a value of the wrong type.
void read_options(const char* json, std::initializer_list<JsonOption> options);

}  // namespace evinet::c
