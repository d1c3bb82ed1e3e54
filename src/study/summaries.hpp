#pragma once
#include <filesystem>
#include <functional>
#include <optional>
#include <string_view>

#include "study/plan.hpp"

namespace evinet {

/// See Experiment::list.
void list_runs(const Plan& plan, const std::optional<std::filesystem::path>& out,
               const std::function<void(std::string_view)>& write);

/// See Batch::summarise.
[[nodiscard]] BatchSummary write_summaries(const Plan& plan, const std::filesystem::path& out, int threads);

}  // namespace evinet
