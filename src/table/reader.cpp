#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/files.hpp"
#include "base/phrase.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "evinet/table.hpp"
#include "table/file_kinds.hpp"
#include "table/layout.hpp"
#include "table/lines.hpp"
#include "table/rows.hpp"
#include "table/typing.hpp"
#include "table/workbook/workbook.hpp"

namespace evinet {
namespace {

std::optional<char> chosen_delimiter(const ReadOptions& options) {
  if (!options.delimiter) return std::nullopt;
  const std::string& name = *options.delimiter;
  if (name == "tab" || name == "\\t") return '\t';
  if (name == "space") return kBlanks;
  if (name == "comma") return ',';
  if (name == "semicolon") return ';';
  if (name.size() == 1 && name.find_first_of("\"\r\n") == std::string::npos) return name[0];
  throw InputError(
      phrase(R"({delimiter} must be one character other than a quote, or "tab" or "space", not {}.)", in_quotes(name)));
}

/// Takes enough lines to see past the titles. A first line such as "sep=;", which Excel reads, sets the delimiter.
Head read_head(LineReader& lines, const std::string& source, int skip, std::optional<char>& delimiter) {
  Head head{.source = source};
  std::size_t bytes = 0;
  while (head_has_room(head.lines.size(), bytes)) {
    const auto line = lines.next();
    head.is_all = !line;
    if (!line) break;
    if (lines.line() <= skip || (head.lines.empty() && trimmed(*line).empty())) continue;
    if (lines.line() == 1 && line->size() == 5 && line->starts_with("sep=")) {
      if (!delimiter) delimiter = line->back();
      continue;
    }
    if (head.lines.empty()) head.first_line = lines.line();
    head.lines.emplace_back(*line);
    bytes += line->size();
  }
  return head;
}

Layout checked_layout(const std::string& source, const Sample& sample, const ReadOptions& options) {
  check_table_shape(source, 0, sample.width);
  Layout layout = find_layout(source, sample, options);
  check_table_shape(source, 0, std::ssize(layout.names));
  return layout;
}

TableData text_rows(ByteSource bytes, const ReadOptions& options, CellStyle& style, const std::string& source) {
  std::optional<char> delimiter = chosen_delimiter(options);
  LineReader lines(std::move(bytes), options.encoding, source);
  const Head head = read_head(lines, source, options.skip.value_or(0), delimiter);
  const Sample sample = sample_text(head, delimiter);
  const Layout layout = checked_layout(source, sample, options);
  style.semicolons = sample.delimiter == ';';

  RowCollector rows(source, layout, style);
  RecordSplitter splitter(sample.delimiter, source);
  const auto take = [&](std::string_view text, std::int64_t line) {
    if (const Record* record = splitter.feed(text, line)) rows.add(*record);
  };
  for (std::int64_t line = head.first_line; const std::string& text : head.lines) take(text, line++);
  while (const auto text = lines.next()) take(*text, lines.line());
  splitter.finish();
  TableData data = std::move(rows).finish();
  if (options.sheet)
    data.notes.push_back(fmt::format("{} is text and not a workbook, so --sheet does nothing.", source));
  return data;
}

/// The rows that the sheet would give if it were saved as CSV.
TableData sheet_rows(const Sheet& sheet, const ReadOptions& options, const CellStyle& style) {
  const auto is_read = [&](const Record& record) { return record.line > options.skip.value_or(0); };
  std::vector<Record> head;
  std::size_t bytes = 0;
  sheet.for_each_record([&](const Record& record) {
    if (is_read(record) && record.filled > 0) {
      head.push_back(record);
      bytes += record.cells.bytes() + record.size();
    }
    return head_has_room(head.size(), bytes);
  });
  const Layout layout = checked_layout(sheet.place, sample_sheet(std::move(head)), options);
  RowCollector rows(sheet.place, layout, style);
  sheet.for_each_record([&](const Record& record) {
    if (is_read(record)) rows.add(record);
    return true;
  });
  return std::move(rows).finish();
}

TableData workbook_rows(const ByteSource& bytes, const ReadOptions& options, const CellStyle& style,
                        const std::string& source) {
  const bool commas = style.decimal == Decimal::comma;
  const Sheet sheet = read_workbook(bytes, options.sheet, commas ? ',' : '.', source);
  const Phrase others =
      sheet.others.empty() ? Phrase() : phrase("The workbook also has {}; choose with {sheet}.", sheet.others);
  TableData data;
  try {
    data = sheet_rows(sheet, options, style);
  } catch (const InputError& error) {
    throw InputError(error.fault().with_remedy(others));
  }
  data.sheet = std::exchange(data.source, source);
  data.other_sheets = others;
  for (std::size_t column = 0; column < std::min(data.columns.size(), sheet.has_fractions.size()); ++column) {
    if (sheet.has_fractions[column]) data.columns[column].decimal = commas ? Decimal::comma : Decimal::point;
  }
  if (!sheet.others.empty()) data.notes.insert(data.notes.begin(), sheet.place + " was read. " + others.text());
  if (data.lines.empty()) return data;
  if (const auto merge = sheet.merges.lower_bound(data.lines.front());
      merge != sheet.merges.end() && merge->first < data.lines.back()) {
    data.notes.push_back(fmt::format(
        "{}: cells such as {} are merged, so only the first of those rows has the value. Unmerge them and fill each.",
        line_place(sheet.place, merge->first), merge->second));
  }
  return data;
}

Table read_bytes(ByteSource bytes, const ReadOptions& options, const std::string& source) {
  CellStyle style(options);
  if (options.skip.value_or(0) < 0) throw InputError(phrase("{skip} must be 0 or more, not {}.", *options.skip));
  OpenedFile file = open_bytes(std::move(bytes), source);
  TableData data = file.is_zip ? workbook_rows(file.bytes, options, style, source)
                               : text_rows(std::move(file.bytes), options, style, source);
  return finish_table(std::move(data), style);
}

}  // namespace

Table read_table(const std::string& path, const ReadOptions& options) {
  InputFile file(path);
  check_table_bytes(input_name(path), file.size());
  return read_bytes([&](std::span<char> buffer) { return file.read(buffer); }, options, input_name(path));
}

Table parse_table(std::string_view text, const ReadOptions& options, const std::string& source) {
  check_table_bytes(source, text.size());
  const auto bytes = [&](std::span<char> buffer) {
    const std::size_t got = text.copy(buffer.data(), buffer.size());
    text.remove_prefix(got);
    return got;
  };
  return read_bytes(bytes, options, source);
}

}  // namespace evinet
