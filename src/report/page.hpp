#pragma once
#include <string>
#include <string_view>
#include <vector>

// A self-contained HTML page of cards. Every std::string here is plain text, which is escaped when it is written.
namespace evinet {

/// Markup that is safe to put in a page as it is.
struct Html {
  std::string markup;
};

struct Card {
  std::string title;
  Html body;
  std::string caption;
  bool wide = false;  ///< Takes two columns where there is room.
};

struct Section {
  std::string title;
  std::string introduction;
  std::vector<Card> cards;
};

/// A headline figure.
struct Fact {
  std::string value;
  std::string label;
};

struct Page {
  std::string title;
  std::string lead;
  std::vector<Fact> facts;
  std::vector<std::string> warnings;
  std::vector<Section> sections;  ///< One without cards is left out.
};

[[nodiscard]] std::string render_page(const Page& page);

/// Text as markup, for an element's content or a quoted attribute.
[[nodiscard]] std::string html_escaped(std::string_view text);

/// At most `length` characters of `text`, the last an ellipsis if it was cut.
[[nodiscard]] std::string shortened(std::string_view text, int length);

/// rounded(value), with a proper minus sign.
[[nodiscard]] std::string rounded_text(double value);
[[nodiscard]] std::string percent_text(double share);

enum class CellKind { words, numbers };

/// The first cell of each row is its heading. `header` may be empty.
[[nodiscard]] Html html_table(const std::vector<std::string>& header, const std::vector<std::vector<std::string>>& rows,
                              CellKind kind = CellKind::words);
[[nodiscard]] Html html_list(const std::vector<std::string>& items);

}  // namespace evinet
