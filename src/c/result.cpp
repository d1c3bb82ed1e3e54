#include <algorithm>

#include "base/phrase.hpp"
#include "base/words.hpp"
#include "c/handles.hpp"
#include "evinet/error.hpp"
#include "model/prediction_csv.hpp"

namespace evinet::c {
namespace {

const evinet_result::Column* column_named(const evinet_result* result, const char* name) {
  if (result == nullptr || name == nullptr) return nullptr;
  const auto found = std::ranges::find(result->columns, std::string_view(name), &evinet_result::Column::name);
  return found == result->columns.end() ? nullptr : &*found;
}

evinet_result::Column& new_column(evinet_result& result, std::string name, std::size_t rows) {
  if (column_named(&result, name.c_str()) != nullptr) {
    throw InputError(phrase("The result would have two columns named {}.", in_quotes(name)),
                     phrase("Rename a column of the table."));
  }
  result.rows = rows;
  return result.columns.emplace_back(evinet_result::Column{.name = std::move(name)});
}

}  // namespace
}  // namespace evinet::c

// A column has capacity only for its own type, so the array of an empty one is not NULL.
void evinet_result::add(std::string name, std::vector<double> numbers) {
  Column& column = evinet::c::new_column(*this, std::move(name), numbers.size());
  column.numbers = std::move(numbers);
  column.numbers.reserve(1);
}

void evinet_result::add(std::string name, std::vector<std::string> strings) {
  Column& column = evinet::c::new_column(*this, std::move(name), strings.size());
  column.strings = std::move(strings);
  column.pointers.reserve(rows + 1);
  for (const std::string& string : column.strings) column.pointers.push_back(string.c_str());
}

void evinet_result::add(const evinet::Prediction& prediction) {
  for (const evinet::OutputColumn& column : evinet::output_columns(prediction)) {
    if (column.numbers != nullptr) {
      add(column.name, *column.numbers);
    } else if (column.name == "extrapolating") {
      add(column.name, std::vector<double>(prediction.extrapolating.begin(), prediction.extrapolating.end()));
    } else {
      const evinet::ClassPrediction& classes = prediction.classes.value();
      std::vector<std::string> labels;
      labels.reserve(classes.predicted.size());
      for (const int label : classes.predicted) labels.push_back(classes.labels[label]);
      add(column.name, std::move(labels));
    }
  }
  warnings.insert(warnings.end(), prediction.warnings.begin(), prediction.warnings.end());
}

const char* evinet_result_text(const evinet_result* result) {
  return result != nullptr && result->text ? result->text->c_str() : nullptr;
}

size_t evinet_result_bytes(const evinet_result* result) {
  return result != nullptr && result->text ? result->text->size() : 0;
}

size_t evinet_result_rows(const evinet_result* result) { return result != nullptr ? result->rows : 0; }

const char* evinet_result_column_name(const evinet_result* result, size_t index) {
  return result != nullptr && index < result->columns.size() ? result->columns[index].name.c_str() : nullptr;
}

const double* evinet_result_numbers(const evinet_result* result, const char* name) {
  const auto* column = evinet::c::column_named(result, name);
  return column != nullptr && column->numbers.capacity() > 0 ? column->numbers.data() : nullptr;
}

const char* const* evinet_result_strings(const evinet_result* result, const char* name) {
  const auto* column = evinet::c::column_named(result, name);
  return column != nullptr && column->pointers.capacity() > 0 ? column->pointers.data() : nullptr;
}

const char* evinet_result_warning(const evinet_result* result, size_t index) {
  return result != nullptr && index < result->warnings.size() ? result->warnings[index].c_str() : nullptr;
}

void evinet_result_free(evinet_result* result) { delete result; }
