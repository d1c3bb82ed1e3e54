#include "table/records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/phrase.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "table/limits.hpp"
#include "table/lines.hpp"

namespace evinet {

RecordSplitter::RecordSplitter(char delimiter, std::string source) : delimiter_(delimiter), source_(std::move(source)) {
  csv_init(&parser_, 0);
  csv_set_delim(&parser_, delimiter);
  csv_set_blk_size(&parser_, 1 << 16);
}

RecordSplitter::~RecordSplitter() { csv_free(&parser_); }

void RecordSplitter::add_cell(std::string_view cell) {
  const auto is_graphic = [](char c) { return c > ' ' && c <= '~'; };
  if (!cell.empty() && !(is_graphic(cell.front()) && is_graphic(cell.back()))) cell = trimmed(cell);
  record_.add(cell);
}

void RecordSplitter::split_unquoted(std::string_view text) {
  if (text.find_first_not_of(' ') == std::string_view::npos) return;
  for (std::size_t end = text.find(delimiter_); end != std::string_view::npos; end = text.find(delimiter_)) {
    add_cell(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  add_cell(text);
}

RecordSplitter::Shape RecordSplitter::shape_of(std::string_view text) const {
  Shape shape;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(delimiter_, start), text.size());
    const std::string_view cell = trimmed(text.substr(start, end - start));
    if (!cell.empty() || delimiter_ != kBlanks) ++shape.cells;
    shape.lone_quote = shape.lone_quote || cell == "\"";
    start = end + 1;
  }
  return shape;
}

/// For a record that has quotes and has just ended with the line `last`.
void RecordSplitter::check_quotes(std::string_view last, std::int64_t line) {
  if (line == record_.line) {
    if (record_.size() < cells_above_ && shape_of(last).is_row_with_lone_quote(cells_above_)) refuse_lone_quote();
    return;
  }
  // Rows that quotes have joined keep their width, whatever the record above was: a remark, say, or nothing.
  const bool own_width = record_.size() > 1 && (cells_above_ == 0 || record_.size() < cells_above_);
  const int width = own_width ? record_.size() : cells_above_;
  const Shape last_shape = shape_of(last);
  if (first_shape_.is_row_with_lone_quote(width) && last_shape.is_row_with_lone_quote(width)) refuse_lone_quote();
  record_.joins_rows = width > 1 && first_shape_.is_row(width) && last_shape.is_row(width);
}

const Record* RecordSplitter::close_record() {
  if (record_.filled > 0) cells_above_ = record_.size();
  first_shape_ = {};
  return &record_;
}

void RecordSplitter::refuse_lone_quote() const {
  throw LoneQuoteError(fmt::format(
      "{}: a lone quote (\") opens a cell here, which would swallow the cells after it. If it means \"same as above\", "
      "write the value out; to keep it as text, write \"\"\"\".",
      line_place(source_, record_.line)));
}

void RecordSplitter::refuse_quote() const {
  if (first_shape_.is_row_with_lone_quote(cells_above_)) refuse_lone_quote();
  throw InputError(line_place(source_, record_.line), phrase("a quote opens a cell here and is not properly closed."),
                   phrase("Close it, or write a quote inside a cell twice."));
}

const Record* RecordSplitter::feed(std::string_view text, std::int64_t line) {
  if (!open_) {
    record_.restart(line);
    record_bytes_ = 0;
    // libcsv would spend a quarter of all reading time to find that most lines need nothing of it.
    if (delimiter_ != kBlanks && text.find('"') == std::string_view::npos) {
      split_unquoted(text);
      return close_record();
    }
  }
  line_text_.assign(text).push_back('\n');
  if (delimiter_ == kBlanks) std::ranges::replace(line_text_, '\t', ' ');
  record_bytes_ += line_text_.size();
  if (record_bytes_ > kMaxLineBytes + 1) refuse_quote();

  // A bare quote, as in 5" pipe, is harmless within a line. Across lines it would merge rows, so there we are strict.
  csv_set_opts(&parser_, CSV_REPALL_NL | CSV_EMPTY_IS_NULL | (open_ ? CSV_STRICT : 0));
  open_ = true;
  const auto on_cell = [](void* cell, std::size_t size, void* self) {
    auto& splitter = *static_cast<RecordSplitter*>(self);
    if (cell != nullptr || splitter.delimiter_ != kBlanks) splitter.add_cell({static_cast<const char*>(cell), size});
  };
  const auto on_end = [](int, void* self) { static_cast<RecordSplitter*>(self)->open_ = false; };
  if (csv_parse(&parser_, line_text_.data(), line_text_.size(), on_cell, on_end, this) != line_text_.size()) {
    if (csv_error(&parser_) == CSV_ENOMEM) throw std::bad_alloc();
    refuse_quote();
  }
  const std::string_view plain(line_text_.data(), text.size());
  if (open_) {
    if (line == record_.line) first_shape_ = shape_of(plain);
    return nullptr;
  }
  check_quotes(plain, line);
  return close_record();
}

void RecordSplitter::finish() const {
  if (open_) refuse_quote();
}

}  // namespace evinet
