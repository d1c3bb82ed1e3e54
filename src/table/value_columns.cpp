#include "table/value_columns.hpp"

#include <algorithm>
#include <utility>

#include "table/numbers.hpp"

namespace evinet {

ValueColumns::ValueColumns(const Sample& sample, std::vector<std::string> missing)
    : missing_(std::move(missing)), holds_values_(sample.width) {
  for (int column = 0; column < sample.width; ++column) {
    Tally found;
    for (const int index : sample.body()) add(sample.records[index][column], found);
    holds_values_[column] = found.values > 0 && found.values >= found.words;
  }
}

Tally ValueColumns::tally(const Record& record, int shift) const {
  Tally found;
  const int end = std::min<int>(std::ssize(holds_values_), record.used - shift);
  for (int column = std::max(0, -shift); column < end; ++column) {
    if (holds_values_[column]) add(record[column + shift], found);
  }
  return found;
}

void ValueColumns::add(std::string_view cell, Tally& tally) const {
  if (is_missing_value(cell) || std::ranges::count(missing_, cell) > 0) return;
  ++(is_value(cell) ? tally.values : tally.words);
}

}  // namespace evinet
