#include "table/find_columns.hpp"

#include <algorithm>

#include "base/parse.hpp"
#include "base/phrase.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "table/table_data.hpp"

namespace evinet {
namespace {

/// The columns of `table` that training did not know. One that it knew is no slip for another.
std::vector<std::string> stranger_names(const Encoding& encoding, const Table& table) {
  std::vector<bool> known(table.columns());
  for (const SourceColumn& source : encoding.columns) {
    for (auto [entry, end] = table.data().by_folded_name.equal_range(folded(source.name)); entry != end; ++entry) {
      known[entry->second] = true;
    }
  }
  std::vector<std::string> strangers;
  for (int column = 0; column < table.columns(); ++column) {
    if (!known[column]) strangers.push_back(table.name(column));
  }
  return strangers;
}

}  // namespace

std::optional<int> locate(const Encoding& encoding, const Table& table, const std::string& name) {
  const std::optional<int> column = table.find(name);
  if (!column || normalised(table.name(*column)) == normalised(name)) return column;
  const bool taken = std::ranges::count(encoding.columns, table.name(*column), &SourceColumn::name) > 0;
  return taken ? std::nullopt : column;
}

void require_columns(const Encoding& encoding, const Table& table, std::vector<std::string> names, ColumnRole role) {
  constexpr std::size_t kMostListed = 12;
  std::erase_if(names, [&](const std::string& name) { return locate(encoding, table, name).has_value(); });
  if (names.empty()) return;
  const std::vector<std::string> strangers = stranger_names(encoding, table);
  const bool one = names.size() == 1;
  const auto remedy = [&] {
    for (const std::string& name : std::span(names).first(std::min(names.size(), kMostListed))) {
      if (const auto nearest = nearest_name(name, strangers)) {
        return phrase("If {} is {}, rename that.", one ? "it" : in_quotes(name), in_quotes(*nearest));
      }
    }
    if (table.data().from_file && std::ssize(strangers) == table.columns()) {
      return phrase("If the names were misread, see {header}, {skip} and {delimiter}.");
    }
    if (role == ColumnRole::target) return phrase("Without the true values, the model can only predict.");
    if (role == ColumnRole::exposure) return phrase("Add it, with 1 in each row to predict for one unit of it.");
    return phrase("Add {}; cells whose value is not known may be empty.", one ? "it" : "them");
  };
  throw InputError(
      phrase("{} has no column{} {}, which {}.", table.source(), one ? "" : "s", quoted_list(names, kMostListed),
             role == ColumnRole::target ? "scoring needs" : "the model needs"),
      remedy());
}

int require_column(const Encoding& encoding, const Table& table, const SourceColumn& source) {
  require_columns(encoding, table, {source.name}, source.role);
  return locate(encoding, table, source.name).value_or(0);
}

int input_named(const Encoding& encoding, const std::string& name, const std::string& option) {
  std::vector<std::string> inputs;
  std::optional<int> found;
  for (int column = 0; const SourceColumn& source : encoding.columns) {
    if (source.was_input()) inputs.push_back(source.name);
    if (source.was_input() && (source.name == name || (!found && folded(source.name) == folded(name)))) found = column;
    ++column;
  }
  if (found) return *found;
  throw InputError(phrase("{} names {}, which is no input of the model.", Phrase::option(option), in_quotes(name)),
                   inputs.empty() ? Phrase() : phrase("Its inputs are {}.", quoted_list(inputs)));
}

void refuse_shifted_columns(const Encoding& encoding, const Table& table) {
  if (!table.data().numbered || table.columns() == 0) return;
  const auto position = [](const std::string& name) { return parse_exactly<double>(name).value_or(0); };
  const double given = position(table.name(table.columns() - 1));
  const double trained = position(encoding.columns.back().name);
  const auto left_off = [&](const SourceColumn& column) {
    return column.role != ColumnRole::target && position(column.name) > given;
  };
  if (trained == 0 || (given <= trained && std::ranges::none_of(encoding.columns, left_off))) return;
  throw InputError(
      phrase("{} has no header and {}, but the model's table had {}, so they cannot be matched by position.",
             table.source(), counted(static_cast<std::int64_t>(given), "column"), trained),
      phrase("Give the same columns in the same order, with NaN for what is not known."));
}

const SourceColumn& target_source(const Encoding& encoding, const Target& target) {
  return *std::ranges::find_if(encoding.columns, [&](const SourceColumn& column) {
    return column.role == ColumnRole::target && column.name == target.name;
  });
}

bool is_missing_code(const Encoding& encoding, double value) {
  return std::ranges::count(encoding.missing_codes, value) > 0;
}

std::vector<double> learnt_values(const Encoding& encoding, const SourceColumn& source, const Table& table, int column,
                                  std::span<const int> rows, std::vector<Side>* sides) {
  std::vector<double> values =
      column_values(table, column, rows, source.kind, source.date_order, Reading::as_learnt, sides);
  if (source.kind == ColumnKind::number) {
    std::ranges::replace_if(
        values, [&](double value) { return is_missing_code(encoding, value); }, kMissing);
  }
  return values;
}

}  // namespace evinet
