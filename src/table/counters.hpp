#pragma once
#include "table/table_data.hpp"

namespace evinet {

/// Whether a column only numbers the rows. The less its name says so, the more its values must.
[[nodiscard]] bool is_counter(const Column& column, bool table_has_header);

}  // namespace evinet
