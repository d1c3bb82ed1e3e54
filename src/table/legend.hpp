#pragma once
#include <span>

#include "table/records.hpp"
#include "table/sample.hpp"

// A legend is lines of words after a blank line below the rows. Beside a short table it could outweigh them, so the
// layout is judged without it. RowCollector still sees it, and notes what it passes over.
namespace evinet {

/// How many of the head's lines stand above a legend: all of them if there is none.
[[nodiscard]] std::size_t lines_above_legend(const Head& head);

/// The same for a sheet's records that are not empty.
[[nodiscard]] std::size_t records_above_legend(std::span<const Record> records);

}  // namespace evinet
