#pragma once
#include <nlohmann/json_fwd.hpp>
#include <string_view>

#include "evinet/option_table.hpp"

namespace evinet {

/// An option's value, whatever its field's type. A choice is its name. It is empty() if it is unset or an empty list.
[[nodiscard]] nlohmann::json option_value(const FitOptions& options, std::string_view name);
void reset_option(FitOptions& options, std::string_view name);
void check_ranges(const FitOptions& options);

/// Whether the back end that `options` ask for can be a GPU.
[[nodiscard]] inline bool may_use_gpu(const FitOptions& options) {
  return options.backend == BackendName::automatic || options.backend == BackendName::cuda;
}

}  // namespace evinet
