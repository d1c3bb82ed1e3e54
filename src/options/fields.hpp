#pragma once
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "evinet/option_table.hpp"

namespace evinet {

/// An option's value, whatever its field's type. A choice is its name.
using OptionValue = std::variant<std::monostate, std::int64_t, std::uint64_t, double, std::string,
                                 std::vector<std::string>, std::vector<int>>;

/// std::monostate if the option is unset or an empty list.
[[nodiscard]] OptionValue option_value(const FitOptions& options, std::string_view name);
void reset_option(FitOptions& options, std::string_view name);
void check_ranges(const FitOptions& options);

}  // namespace evinet
