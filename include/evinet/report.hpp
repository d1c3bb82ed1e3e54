#pragma once
#include <string>

#include "evinet/model.hpp"
#include "evinet/table.hpp"

namespace evinet {

/// One HTML page, with no scripts and no outside requests, that shows the model and the search that found it.
[[nodiscard]] std::string report(const Model& model);

/// The same page, with the model's predictions set against the rows of `table`, which must hold the inputs and the
/// targets. The page plots some of those rows. Throws InputError if a column is missing.
[[nodiscard]] std::string report(const Model& model, const Table& table);

}  // namespace evinet
