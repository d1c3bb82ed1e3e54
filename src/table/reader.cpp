#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/files.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "evinet/table.hpp"
#include "table/layout.hpp"
#include "table/limits.hpp"
#include "table/lines.hpp"
#include "table/typing.hpp"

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
  throw InputError(fmt::format(R"(--delimiter must be one character other than a quote, or "tab" or "space", not {}.)",
                               in_quotes(name)));
}

/// Takes enough lines to see past the titles. A first line such as "sep=;", which Excel reads, sets the delimiter.
Head read_head(LineReader& lines, const std::string& source, int skip, std::optional<char>& delimiter) {
  constexpr std::size_t kHeadLines = 1000;
  constexpr std::size_t kHeadBytes = 1 << 18;
  constexpr std::size_t kLeastLines = 8;
  Head head{.source = source};
  std::size_t bytes = 0;
  while (head.lines.size() < kHeadLines && (bytes < kHeadBytes || head.lines.size() < kLeastLines)) {
    const auto line = lines.next();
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

/// Gathers the records below the header into columns.
class RowCollector {
 public:
  RowCollector(const std::string& source, const Layout& layout, const CellStyle& style)
      : layout_(layout),
        style_(style),
        data_{.source = source, .from_file = true, .numbered = !layout.has_header, .notes = layout.notes} {
    for (const std::string& name : layout.names) data_.columns.push_back({.name = name});
  }

  void add(const Record& record) {
    if (record.line < layout_.first_data_line) return;
    // In a table of one column, "" is how programs write a missing value. A blank line has no cell at all.
    if (record.filled == 0 && !(width() == 1 && record.size() == 1)) {
      if (data_.rows() > 0 && (record.size() > 1 || width() == 1)) pending_empty_.add(record.line);
      return;
    }
    // With any other count, a delimiter too many or too few may have moved cells into the wrong columns.
    const bool whole = record.size() == width() || (record.size() < width() && record.used == layout_.least_cells);
    if (!whole && record.is_comment()) return remarks_.add(record.line);
    if (record.size() == 1 && !whole && !is_value(record[0])) return footer_.add(record.line);
    if (footer_.count > 0) refuse_width(footer_.first, 1);
    if (!whole) refuse_width(record.line, record.size());

    empty_.add(std::exchange(pending_empty_, {}));
    if (data_.rows() >= most_rows_) check_table_shape(line_place(data_.source, record.line), data_.rows() + 1, width());
    data_.lines.push_back(static_cast<std::uint32_t>(record.line));
    for (int column = 0; column < width(); ++column) {
      const std::string_view cell = record[column];
      data_.columns[column].cells.push_back(style_.missing.empty() ? cell : style_.unless_missing(cell));
    }
  }

  TableData finish() && {
    if (data_.rows() == 0) {
      if (footer_.count > 0) refuse_width(footer_.first, 1);
      throw InputError(fmt::format(
          layout_.has_header ? fmt::runtime("{} has a header but no rows of data.") : fmt::runtime("{} is empty."),
          data_.source));
    }
    note(empty_, "empty row");
    remarks_.add(footer_);
    note(remarks_, "remark");
    return std::move(data_);
  }

 private:
  struct PassedLines {
    std::int64_t first = 0;
    std::int64_t count = 0;

    void add(std::int64_t line) { add({.first = line, .count = 1}); }
    void add(PassedLines more) {
      if (count == 0) first = more.first;
      count += more.count;
    }
  };

  [[nodiscard]] int width() const { return static_cast<int>(layout_.names.size()); }

  void note(PassedLines passed, std::string_view noun) {
    if (passed.count == 0) return;
    data_.notes.push_back(fmt::format("{}: passed over {}{}.", line_place(data_.source, passed.first),
                                      counted(passed.count, noun), passed.count > 1 ? ", the first here" : ""));
  }

  [[noreturn]] void refuse_width(std::int64_t line, int cells) const {
    throw InputError(fmt::format(
        "{} has {}, but the table has {}. {}, or name the delimiter with --delimiter.", line_place(data_.source, line),
        counted(cells, "cell"), counted(width(), "column"),
        cells > width() ? "Put quotes around cells that hold the delimiter" : "Complete or delete the line"));
  }

  const Layout& layout_;
  const CellStyle& style_;
  TableData data_;
  std::int64_t most_rows_ = std::min<std::int64_t>(kMaxRows, kMaxCells / width());
  PassedLines empty_;
  PassedLines pending_empty_;  ///< They are worth a note only if data follow.
  PassedLines remarks_;
  PassedLines footer_;  ///< Lines of one cell. They are an error if data follow.
};

Table read_bytes(ByteSource bytes, const ReadOptions& options, const std::string& source) {
  CellStyle style(options);
  std::optional<char> delimiter = chosen_delimiter(options);
  if (options.skip.value_or(0) < 0) throw InputError(fmt::format("--skip must be 0 or more, not {}.", *options.skip));
  LineReader lines(std::move(bytes), options.encoding, source);
  const Head head = read_head(lines, source, options.skip.value_or(0), delimiter);
  const Sample sample = delimiter ? split_head(head, *delimiter) : split_head(head);
  check_table_shape(source, 0, sample.width);
  const Layout layout = find_layout(head, sample, options);
  check_table_shape(source, 0, std::ssize(layout.names));
  style.semicolons = sample.delimiter == ';';

  RowCollector rows(source, layout, style);
  RecordSplitter splitter(sample.delimiter, source);
  const auto take = [&](std::string_view text, std::int64_t line) {
    if (const Record* record = splitter.feed(text, line)) rows.add(*record);
  };
  for (std::int64_t line = head.first_line; const std::string& text : head.lines) take(text, line++);
  while (const auto text = lines.next()) take(*text, lines.line());
  splitter.finish();
  return finish_table(std::move(rows).finish(), style);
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
