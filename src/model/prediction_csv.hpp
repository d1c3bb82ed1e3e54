#pragma once
#include <vector>

#include "evinet/prediction.hpp"
#include "table/csv_writer.hpp"

namespace evinet {

/// The columns of `predict`. They refer to the prediction, which must outlive them.
[[nodiscard]] std::vector<OutputColumn> output_columns(const Prediction& prediction);

}  // namespace evinet
