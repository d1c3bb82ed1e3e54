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

/// Whether the back end that `options` ask for can be a GPU.
[[nodiscard]] inline bool may_use_gpu(const FitOptions& options) {
  return options.backend == BackendName::automatic || options.backend == BackendName::cuda;
}

}  // namespace evinet
