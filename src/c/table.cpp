#include <span>

#include "c/guard.hpp"
#include "c/handles.hpp"
#include "c/json_options.hpp"
#include "table/table_data.hpp"

namespace evinet::c {
namespace {

/// Adds the column that `convert` makes of the caller's array.
template <class Cell, class Convert>
evinet_status add_column(evinet_table* table, const char* name, const Cell* cells, std::size_t rows, Convert convert) {
  return guarded([&] {
    if (needed(table, "table")->file) throw InputError("A table that was read from a file takes no more columns.");
    check_table_shape(table->name, std::min<std::size_t>(rows, INT32_MAX), std::ssize(table->columns) + 1);
    if (rows > 0 && cells == nullptr) throw InputError("The column's array is NULL.");
    table->columns.push_back(convert(needed(name, "name"), std::span(cells, rows)));
  });
}

evinet_status add_strings(evinet_table* table, const char* name, const char* const* cells, std::size_t rows,
                          bool verbatim) {
  return add_column(table, name, cells, rows, [&](const char* own, std::span<const char* const> given) {
    std::vector<std::string> strings;
    strings.reserve(rows);
    for (const char* cell : given) strings.emplace_back(cell == nullptr ? "" : cell);
    return NamedColumn{own, std::move(strings), verbatim};
  });
}

}  // namespace

extern "C" {

evinet_status evinet_table_new(const char* name, const char* options, evinet_table** table) {
  return guarded(table, [&] {
    ReadOptions read;
    read_options(options, {{"decimal", &read.decimal}, {"date_order", &read.date_order}, {"missing", &read.missing}});
    evinet_table empty{.name = needed(name, "name"), .options = read};
    std::ignore = empty.table();  // Checks the options.
    return empty;
  });
}

evinet_status evinet_table_add_numbers(evinet_table* table, const char* name, const double* values, size_t rows) {
  return add_column(table, name, values, rows, [](const char* own, std::span<const double> given) {
    return NamedColumn{own, std::vector(given.begin(), given.end())};
  });
}

evinet_status evinet_table_add_text(evinet_table* table, const char* name, const char* const* cells, size_t rows) {
  return add_strings(table, name, cells, rows, false);
}

evinet_status evinet_table_add_levels(evinet_table* table, const char* name, const char* const* cells, size_t rows) {
  return add_strings(table, name, cells, rows, true);
}

evinet_status evinet_table_read(const char* path, const char* options, evinet_table** table) {
  return guarded(table, [&] {
    ReadOptions read{.needs_rows = false};
    read_options(options, {{"decimal", &read.decimal},
                           {"date_order", &read.date_order},
                           {"missing", &read.missing},
                           {"encoding", &read.encoding},
                           {"delimiter", &read.delimiter},
                           {"header", &read.header},
                           {"skip", &read.skip},
                           {"sheet", &read.sheet}});
    return evinet_table{.file = read_table(needed(path, "path"), read)};
  });
}

void evinet_table_free(evinet_table* table) { delete table; }

}  // extern "C"
}  // namespace evinet::c
