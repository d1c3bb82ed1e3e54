#pragma once
#include "table/table_data.hpp"

namespace evinet {

/// Removes a file's last rows if they total or average those above, or are remarks, and notes that. Rows that only
/// look like totals, and all rows of a table made in memory, are kept and noted. Every column must have `values`.
void pass_over_totals(TableData& data);

}  // namespace evinet
