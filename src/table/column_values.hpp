#pragma once
#include <span>
#include <string>
#include <vector>

#include "table/encoding.hpp"
#include "table/numbers.hpp"

namespace evinet {

/// `mixes.csv, line 14, column "water"`, to start a message.
[[nodiscard]] std::string cell_place(const Table& table, int row, int column);

/// Whether a column is read to decide its encoding, so that options such as --categorical are remedies, or to be
/// encoded as was decided.
enum class Reading { to_learn, as_learnt };

/// Whether a number is the value itself, or a limit that the value lies at or below, or above.
enum class Side : std::uint8_t { exact, below, above };

/// The limit in a cell such as <0.5, >=100 or ≤3. So that Side's two meanings suffice, the limit of < or >= is lowered
/// by a part in 10^12.
[[nodiscard]] std::optional<std::pair<double, Side>> parse_limit(std::string_view cell, Decimal decimal);

/// The given rows of a column as values of `kind`, NaN where missing. `order` settles dates that the table leaves
/// open. Throws InputError, naming the cell, at the first that is no such value. With `sides`, a number may be a limit;
/// if any is, `sides` gets an entry for each row.
[[nodiscard]] std::vector<double> column_values(const Table& table, int column, std::span<const int> rows,
                                                ColumnKind kind, DateOrder order, Reading reading,
                                                std::vector<Side>* sides = nullptr);

/// Whether a cell has no value, if its column is read as `kind`.
[[nodiscard]] bool cell_is_missing(const Table& table, int row, int column, ColumnKind kind);

}  // namespace evinet
