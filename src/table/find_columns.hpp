#pragma once
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "table/column_values.hpp"

// The training table's columns in a later table.
namespace evinet {

/// Where a training column is in `table`. Its "A" is not the table's "a" if training had an "a" as well.
[[nodiscard]] std::optional<int> locate(const Encoding& encoding, const Table& table, const std::string& name);

/// Throws if `table` lacks any of the columns `names`, which have the given role, and lists those.
void require_columns(const Encoding& encoding, const Table& table, std::vector<std::string> names, ColumnRole role);
int require_column(const Encoding& encoding, const Table& table, const SourceColumn& source);

/// Columns without names match by position, so one more or one fewer than in training could shift all the others.
/// Only targets at the end may be left off.
void refuse_shifted_columns(const Encoding& encoding, const Table& table);

/// The column of the encoding that was an input of that name, despite letter case. If there is none it throws
/// InputError, which blames `option`.
[[nodiscard]] int input_named(const Encoding& encoding, const std::string& name, const std::string& option);

[[nodiscard]] const SourceColumn& target_source(const Encoding& encoding, const Target& target);
[[nodiscard]] bool is_missing_code(const Encoding& encoding, double value);

/// column_values, read as in training.
[[nodiscard]] std::vector<double> learnt_values(const Encoding& encoding, const SourceColumn& source,
                                                const Table& table, int column, std::span<const int> rows,
                                                std::vector<Side>* sides = nullptr);

}  // namespace evinet
