#pragma once
#include <cstdint>
#include <string>
#include <string_view>

#include "table/layout.hpp"
#include "table/records.hpp"
#include "table/table_data.hpp"
#include "table/typing.hpp"

namespace evinet {

/// Gathers the records below the header into columns, and notes each that it passes over.
class RowCollector {
 public:
  RowCollector(const std::string& source, const Layout& layout, const CellStyle& style);

  /// Both throw InputError for a record that does not fit the table, and at a limit.
  void add(const Record& record);
  [[nodiscard]] TableData finish() &&;

 private:
  struct Lines {
    std::int64_t first = 0;
    std::int64_t count = 0;

    void add(std::int64_t line) { add({.first = line, .count = 1}); }
    void add(Lines more) {
      if (count == 0) first = more.first;
      count += more.count;
    }
  };

  /// The last records, if they may be a legend or remarks. They are rows after all if a plain row follows them.
  struct Footer {
    Lines lines;
    int rows_above = 0;
    Lines empty_above;
    std::int64_t misfit_line = 0;  ///< The first that cannot be a row; 0 if there is none.
    int misfit_cells = 0;
    bool has_words = false;  ///< In a column of values.
    bool doubtful = false;   ///< It starts with what may be a row that lacks its values.
  };

  [[nodiscard]] int width() const { return static_cast<int>(layout_.names.size()); }
  void follow_footer(const Record& record, bool whole);
  void take_footer_as_rows();
  [[nodiscard]] bool footer_is_rows() const;
  void note(Lines passed, std::string_view noun, std::string_view where = "");
  [[noreturn]] void refuse_width(std::int64_t line, int cells) const;

  const Layout& layout_;
  const CellStyle& style_;
  TableData data_;
  std::int64_t most_rows_;
  Lines empty_;
  Lines pending_empty_;  ///< They are worth a note only if data follow.
  Lines remarks_;
  Lines joined_;  ///< Rows that a stray quote may have made of several.
  Footer footer_;
  bool after_gap_ = false;
};

}  // namespace evinet
