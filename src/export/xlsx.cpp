#include "export/xlsx.hpp"

#include <fmt/format.h>
#include <zip.h>

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <utility>

#include "base/phrase.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "export/source_text.hpp"

namespace evinet::xlsx {
namespace {

using Parts = std::vector<std::pair<std::string, std::string>>;

constexpr std::size_t kLongestText = 32767;
constexpr int kMostRows = 1048576;
constexpr std::string_view kSchemas = "http://schemas.openxmlformats.org";

/// One for each Style, then those of headings and of other text. quotePrefix keeps them text even when they are edited.
constexpr std::string_view kStyles =
    R"(<numFmts count="2"><numFmt numFmtId="164" formatCode="yyyy\-mm\-dd"/>)"
    R"(<numFmt numFmtId="165" formatCode="[h]:mm:ss"/></numFmts>)"
    R"(<fonts count="3"><font><sz val="11"/><name val="Calibri"/></font>)"
    R"(<font><sz val="11"/><color rgb="FF808080"/><name val="Calibri"/></font>)"
    R"(<font><b/><sz val="11"/><name val="Calibri"/></font></fonts>)"
    R"(<fills count="2"><fill><patternFill patternType="none"/></fill>)"
    R"(<fill><patternFill patternType="gray125"/></fill></fills><borders count="1"><border/></borders>)"
    R"(<cellStyleXfs count="1"><xf/></cellStyleXfs><cellXfs count="7"><xf numFmtId="0" xfId="0"/>)"
    R"(<xf numFmtId="49" xfId="0" applyNumberFormat="1"/><xf numFmtId="164" xfId="0" applyNumberFormat="1"/>)"
    R"(<xf numFmtId="165" xfId="0" applyNumberFormat="1"/><xf fontId="1" xfId="0" applyFont="1"/>)"
    R"(<xf fontId="2" xfId="0" quotePrefix="1" applyFont="1"/><xf xfId="0" quotePrefix="1"/></cellXfs>)"
    R"(<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>)";
constexpr int kHeadingStyle = 5;
constexpr int kQuotedStyle = 6;

/// _x0001_ stands for a character that XML cannot hold, so an underscore that could start one is spelled that way too.
std::string xml_text(std::string_view text) {
  std::string result;
  for (const unsigned char byte : replaced(text, "_x", "_x005F_x")) {
    if (byte < ' ' && byte != '\n' && byte != '\t') {
      result += fmt::format("_x{:04X}_", byte);
    } else {
      result += byte == '&' ? "&amp;" : byte == '<' ? "&lt;" : byte == '>' ? "&gt;" : std::string(1, byte);
    }
  }
  return replaced(replaced(result, "\uFFFE", "_xFFFE_"), "\uFFFF", "_xFFFF_");
}

std::string cell_xml(const std::string& place, const Cell& cell, int style) {
  if (cell.kind == Cell::Kind::text) {
    if (cell.content.size() > kLongestText) {
      throw InputError(
          phrase("{} has more than the {} bytes that fit in a cell.", in_quotes(cell.content), kLongestText),
          phrase("Shorten it in the table, and fit again."));
    }
    return fmt::format(R"(<c r="{}" s="{}" t="inlineStr"><is><t xml:space="preserve">{}</t></is></c>)", place, style,
                       xml_text(cell.content));
  }
  if (cell.content.size() >= kLongestFormula) throw std::logic_error("A formula is too long for a cell.");
  return fmt::format(R"(<c r="{0}" s="{1}"><{2}>{3}</{2}></c>)", place, style,
                     cell.kind == Cell::Kind::formula ? 'f' : 'v', xml_text(cell.content));
}

std::string sheet_xml(const Sheet& sheet) {
  std::string columns;
  std::string lists;
  std::vector<std::string> rows(1);
  for (int index = 0; const Column& column : sheet.columns) {
    const std::string letters = column_letters(index++);
    const int style = static_cast<int>(column.style);
    columns += fmt::format(R"(<col min="{0}" max="{0}" width="{1}" customWidth="1" style="{2}"/>)", index,
                           std::clamp<std::size_t>(column.heading.size() + 3, 12, 40), style);
    rows.resize(std::max(rows.size(), 1 + column.cells.size()));
    rows[0] += cell_xml(letters + '1', {.content = column.heading}, kHeadingStyle);
    for (int row = 1; row <= column.cells.size(); ++row) {
      const Cell& cell = column.cells[row - 1];
      rows[row] +=
          cell_xml(letters + std::to_string(row + 1), cell, cell.kind == Cell::Kind::text ? kQuotedStyle : style);
    }
    if (column.choices.empty()) continue;
    lists += fmt::format(
        R"(<dataValidation type="list" allowBlank="1" sqref="{0}2:{0}{1}"><formula1>{2}</formula1></dataValidation>)",
        letters, kMostRows, column.choices);
  }
  if (rows.size() > kMostRows) throw InputError(phrase("A list is longer than the {} rows of a sheet.", kMostRows));
  std::string xml =
      R"(<sheetViews><sheetView workbookViewId="0">)"
      R"(<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>)";
  xml += "<cols>" + columns + "</cols><sheetData>";
  for (int row = 0; row < rows.size(); ++row) xml += fmt::format(R"(<row r="{}">{}</row>)", row + 1, rows[row]);
  return xml + "</sheetData>" + (lists.empty() ? "" : "<dataValidations>" + lists + "</dataValidations>");
}

std::string document(std::string_view root, std::string_view schema, std::string_view content) {
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8" standalone="yes"?><{0} xmlns="{1}/{2}">{3}</{0}>)", root,
                     kSchemas, schema, content);
}

std::string zipped(const Parts& parts) {
  const auto check = [](bool done) {
    if (!done) throw std::runtime_error("The workbook could not be packed.");
  };
  const std::unique_ptr<zip_source_t, decltype(&zip_source_free)> buffer(
      zip_source_buffer_create(nullptr, 0, 0, nullptr), &zip_source_free);
  check(buffer != nullptr);
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive(zip_open_from_source(buffer.get(), ZIP_TRUNCATE, nullptr),
                                                         &zip_discard);
  check(archive != nullptr);
  zip_source_keep(buffer.get());
  for (const auto& [name, content] : parts) {
    const zip_int64_t index = zip_file_add(archive.get(), name.c_str(),
                                           zip_source_buffer(archive.get(), content.data(), content.size(), 0), 0);
    // One date for all, so that a model always gives the same bytes.
    constexpr zip_uint16_t kStartOf1980 = 0x21;
    check(index >= 0 && zip_file_set_dostime(archive.get(), index, 0, kStartOf1980, 0) == 0);
  }
  check(zip_close(archive.get()) == 0);
  std::ignore = archive.release();  // Closing has freed it.
  zip_stat_t written{};
  check(zip_source_stat(buffer.get(), &written) == 0 && zip_source_open(buffer.get()) == 0);
  std::string bytes(written.size, '\0');
  check(zip_source_read(buffer.get(), bytes.data(), bytes.size()) == std::ssize(bytes));
  return bytes;
}

}  // namespace

std::string column_letters(int index) {
  return (index < 26 ? "" : column_letters(index / 26 - 1)) + static_cast<char>('A' + index % 26);
}

std::string workbook(const std::vector<Sheet>& sheets) {
  Parts parts(1);
  std::string types =
      R"(<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>)"
      R"(<Default Extension="xml" ContentType="application/xml"/>)";
  const auto add = [&](const std::string& name, std::string_view type, std::string_view root,
                       std::string_view content) {
    parts.emplace_back("xl/" + name + ".xml", document(root, "spreadsheetml/2006/main", content));
    types += fmt::format(
        R"(<Override PartName="/{}" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.{}+xml"/>)",
        parts.back().first, type);
  };
  const std::string relations = fmt::format("{}/officeDocument/2006/relationships", kSchemas);
  const auto relation = [&](std::size_t id, std::string_view type, const std::string& name) {
    return fmt::format(R"(<Relationship Id="rId{}" Type="{}/{}" Target="{}.xml"/>)", id, relations, type, name);
  };
  std::string list;
  std::string links = relation(sheets.size() + 1, "styles", "styles");
  for (int number = 0; const Sheet& sheet : sheets) {
    const std::string name = fmt::format("worksheets/sheet{}", ++number);
    add(name, "worksheet", "worksheet", sheet_xml(sheet));
    links += relation(number, "worksheet", name);
    list +=
        fmt::format(R"(<sheet xmlns:r="{0}" name="{1}" sheetId="{2}" r:id="rId{2}"/>)", relations, sheet.name, number);
  }
  add("styles", "styles", "styleSheet", kStyles);
  add("workbook", "sheet.main", "workbook",
      "<bookViews><workbookView/></bookViews><sheets>" + list + R"(</sheets><calcPr fullCalcOnLoad="1"/>)");
  constexpr std::string_view kRelations = "package/2006/relationships";
  parts.emplace_back("xl/_rels/workbook.xml.rels", document("Relationships", kRelations, links));
  parts.emplace_back("_rels/.rels",
                     document("Relationships", kRelations, relation(1, "officeDocument", "xl/workbook")));
  parts.front() = {"[Content_Types].xml", document("Types", "package/2006/content-types", types)};
  return zipped(parts);
}

}  // namespace evinet::xlsx
