// Any bytes are either refused with an InputError, or give a table whose encoding is sound and can be stored.
#include <cmath>
#include <cstdint>
#include <nlohmann/json.hpp>

#include "evinet/error.hpp"
#include "fuzz/insist.hpp"
#include "support/stored_encoding.hpp"
#include "table/observations.hpp"

namespace evinet {
namespace {

/// Chosen by the input's length, so that ordinary files serve as seeds.
ReadOptions varied_options(std::size_t size) {
  switch (size % 16) {
    case 0:
      return {.encoding = "windows-1252"};
    case 1:
      return {.encoding = "UTF-16"};
    case 2:
      return {.delimiter = "space", .header = true};
    case 3:
      return {.decimal = ",", .header = false};
    case 4:
      return {.skip = 1, .date_order = "mdy", .missing = {"-9", "x"}};
    default:
      return {};
  }
}

void insist_finite(const Matrix& matrix) {
  for (const double value : matrix.values) insist(std::isfinite(value));
}

void exercise_encoding(Encoding encoding, const Table& table) {
  // What was learnt from these rows must encode them, so from here even an InputError is a finding.
  const std::vector<int> rows = rows_with_target(encoding, table);
  if (!encoding.features.empty() && can_log_feature(encoding, 0))
    encoding = with_feature_logarithm(encoding, 0, table, rows);
  const EncodedInputs inputs = encode_inputs(encoding, table, rows);
  insist_finite(inputs.values);
  insist(inputs.extrapolating == std::vector<std::uint8_t>(rows.size()));
  if (encoding.classifies()) insist_finite(encode_classes(encoding, table, rows));
  for (const double value : observe(encoding, table, rows).values.values) insist(!std::isinf(value));
  for (int column = 0; column < table.columns(); ++column) insist(!describe_column(encoding, column).empty());
  insist(encoding_from_json(encoding_to_json(encoding)) == encoding);
  insist(content_hash(table) == content_hash(table.select_rows(all_rows(table))));
}

}  // namespace
}  // namespace evinet

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace evinet;
  std::optional<Table> table;
  Encoding encoding;
  try {
    table = parse_table({data, size}, varied_options(size));
    FitOptions options{.target = {table->columns() > 0 ? table->name(table->columns() - 1) : "y"}};
    if (size % 5 == 0 && table->columns() > 0) options.categorical = {table->name(0)};
    if (size % 7 == 0 && table->columns() > 1) options.sigma = table->name(1);
    encoding = learn_encoding(*table, options);
  } catch (const InputError&) {
    return 0;
  }
  exercise_encoding(encoding, *table);
  return 0;
}
