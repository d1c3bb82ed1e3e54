#include "report/page.hpp"

#include <fmt/format.h>

#include <cmath>
#include <kainjow/mustache.hpp>
#include <stdexcept>

#include "base/text_table.hpp"
#include "base/words.hpp"
#include "embedded/page.hpp"

namespace evinet {
namespace {

using kainjow::mustache::list;
using kainjow::mustache::object;

object section_data(const Section& section) {
  list cards;
  for (const Card& card : section.cards) {
    cards.emplace_back(
        object{{"name", card.title}, {"body", card.body.markup}, {"caption", card.caption}, {"wide", card.wide}});
  }
  return {{"heading", section.title}, {"introduction", section.introduction}, {"cards", cards}};
}

}  // namespace

std::string render_page(const Page& page) {
  list facts;
  for (const Fact& fact : page.facts) facts.emplace_back(object{{"value", fact.value}, {"label", fact.label}});
  list sections;
  for (const Section& section : page.sections) {
    if (!section.cards.empty()) sections.emplace_back(section_data(section));
  }
  kainjow::mustache::mustache pattern{std::string(embedded::kPageHtml)};
  std::string html = pattern.render(object{{"style", std::string(embedded::kPageCss)},
                                           {"title", page.title},
                                           {"lead", page.lead},
                                           {"facts", facts},
                                           {"warnings", list(page.warnings.begin(), page.warnings.end())},
                                           {"sections", sections}});
  if (!pattern.is_valid()) throw std::runtime_error("The page's template is broken: " + pattern.error_message());
  return without_controls(html);
}

std::string html_escaped(std::string_view text) { return kainjow::mustache::html_escape(std::string(text)); }

std::string shortened(std::string_view text, int length) {
  std::size_t cut = 0;
  int characters = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool continues = (static_cast<unsigned char>(text[at]) & 0xc0U) == 0x80U;
    if (continues) continue;
    if (++characters > length) return std::string(text.substr(0, cut)) + "…";
    cut = at;
  }
  return std::string(text);
}

std::string rounded_text(double value) { return value < 0 ? "−" + rounded(-value) : rounded(value); }

std::string percent_text(double share) { return fmt::format("{:.1f}%", 100 * share); }

Html html_table(const std::vector<std::string>& header, const std::vector<std::vector<std::string>>& rows,
                CellKind kind) {
  std::string markup = fmt::format(R"(<div class="scroll"><table{}><thead><tr>)",
                                   kind == CellKind::numbers ? R"( class="numbers")" : "");
  for (const std::string& cell : header) markup += fmt::format("<th>{}</th>", html_escaped(cell));
  markup += "</tr></thead><tbody>\n";
  for (const auto& row : rows) {
    markup += "<tr>";
    for (std::size_t index = 0; index < row.size(); ++index) {
      markup += fmt::format("<{0}>{1}</{0}>", index == 0 ? "th" : "td", html_escaped(row[index]));
    }
    markup += "</tr>\n";
  }
  return {markup + "</tbody></table></div>"};
}

Html html_list(const std::vector<std::string>& items) {
  std::string markup = R"(<div class="scroll"><ul>)";
  for (const std::string& item : items) markup += fmt::format("<li>{}</li>\n", html_escaped(item));
  return {markup + "</ul></div>"};
}

}  // namespace evinet
