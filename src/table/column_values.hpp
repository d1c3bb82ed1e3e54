#pragma once
#include <span>
#include <string>
#include <vector>

#include "table/encoding.hpp"

namespace evinet {

/// `mixes.csv, line 14, column "water"`, to start a message.
[[nodiscard]] std::string cell_place(const Table& table, int row, int column);

/// Whether a column is read to decide its encoding, so that options such as --categorical are remedies, or to be
/// encoded as was decided.
enum class Reading { to_learn, as_learnt };

/// The given rows of a column as values of `kind`, NaN where missing. `order` settles dates that the table leaves
/// open. Throws InputError, naming the cell, at the first that is no such value.
[[nodiscard]] std::vector<double> column_values(const Table& table, int column, std::span<const int> rows,
                                                ColumnKind kind, DateOrder order, Reading reading);

/// Whether a cell has no value, if its column is read as `kind`.
[[nodiscard]] bool cell_is_missing(const Table& table, int row, int column, ColumnKind kind);

}  // namespace evinet
