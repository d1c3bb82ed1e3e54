#pragma once
#include <string>

#include "study/tally.hpp"

namespace evinet {

/// One self-contained HTML page that compares the combinations on each data set.
[[nodiscard]] std::string comparison_page(const Plan& plan, const ExperimentTally& tally, const BatchSummary& summary);

/// "0.214 ± 0.013", with the digits that the standard error supports.
[[nodiscard]] std::string estimate_text(const Estimate& estimate, std::string_view sign = " ± ");

/// "10", or "7 of 10" if some have no result.
[[nodiscard]] std::string runs_text(const CellTally& cell);

}  // namespace evinet
