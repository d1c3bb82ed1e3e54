#include "table/workbook/workbook.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/parse.hpp"
#include "base/phrase.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "table/file_kinds.hpp"

namespace evinet {
namespace {

struct SheetEntry {
  std::string name;
  std::string part;
  bool hidden = false;
};

bool is_true(std::string_view attribute) { return attribute == "1" || attribute == "true"; }

/// The part that lists the sheets. Throws InputError, naming the format, for any other kind of zip archive.
std::string workbook_part(Package& package, const std::string& source) {
  if (package.has("content.xml")) refuse_format(source, "an OpenDocument file, such as .ods");
  if (package.has("Index/Document.iwa")) refuse_format(source, "an Apple Numbers file");
  if (!package.has("_rels/.rels")) refuse_format(source, "a zip archive but not a workbook", "Unpack it first");
  for (const auto& [id, relation] : package.relations("")) {
    if (relation.kind != "officeDocument") continue;
    if (relation.part.ends_with(".bin")) refuse_format(source, "a binary Excel workbook (.xlsb)");
    return relation.part;
  }
  refuse_workbook(source, "it has no list of sheets");
}

Cells read_strings(Package& package, const std::string& part) {
  Cells strings;
  std::string text;
  const auto end = [&](std::string_view name, std::string_view parent, std::string_view stored) {
    if (is_text_run(name, parent)) append_stored_text(stored, text);
    if (name == "si") strings.push_back(std::exchange(text, {}));
  };
  package.read(part, {.end = end});
  return strings;
}

std::vector<NumberFormat> read_formats(Package& package, const std::string& part, const std::string& source) {
  std::map<int, NumberFormat> coded;
  std::vector<NumberFormat> formats;
  const auto start = [&](const XmlTag& tag) {
    const int id = parse_exactly<int>(tag["numFmtId"]).value_or(0);
    if (tag.is("numFmts", "numFmt")) {
      coded[id] = coded_format(tag["formatCode"]);
      check_workbook_items(source, coded.size(), "number formats");
    } else if (tag.is("cellXfs", "xf")) {
      formats.push_back(coded.contains(id) ? coded[id] : built_in_format(id));
    }
  };
  package.read(part, {.start = start});
  return formats;
}

/// Lists the sheets of cells, which leaves out charts, and fills in what they have in common.
std::vector<SheetEntry> read_contents(Package& package, SheetContext& context, const std::string& source) {
  const std::string part = workbook_part(package, source);
  std::map<std::string, Relation> relations = package.relations(part);
  std::vector<SheetEntry> sheets;
  const auto start = [&](const XmlTag& tag) {
    if (tag.parent.empty() && tag.name != "workbook") refuse_format(source, "an Office document but not a workbook");
    if (tag.is("workbook", "workbookPr")) context.from_1904 = is_true(tag["date1904"]);
    if (tag.is("workbook", "calcPr")) context.recalculates = is_true(tag["fullCalcOnLoad"]);
    if (!tag.is("sheets", "sheet")) return;
    // Excel leaves the id of a sheet of macros empty.
    if (tag["id"].empty()) return;
    const auto relation = relations.extract(std::string(tag["id"]));
    if (!relation) refuse_workbook(source, fmt::format("sheet {} is not there", in_quotes(tag["name"])));
    if (relation.mapped().kind != "worksheet") return;
    sheets.push_back({.part = relation.mapped().part, .hidden = !tag["state"].empty() && tag["state"] != "visible"});
    append_stored_text(tag["name"], sheets.back().name);
  };
  package.read(part, {.start = start});
  for (const auto& [id, relation] : relations) {
    if (relation.kind == "sharedStrings") context.strings = read_strings(package, relation.part);
    if (relation.kind == "styles") context.formats = read_formats(package, relation.part, source);
  }
  return sheets;
}

std::string listed_names(std::span<const SheetEntry> sheets) {
  std::vector<std::string> names;
  for (const SheetEntry& sheet : sheets) names.push_back(sheet.name);
  return quoted_list(names);
}

const SheetEntry& sheet_named(const std::vector<SheetEntry>& sheets, const std::string& name,
                              const std::string& source) {
  auto found = std::ranges::find(sheets, name, &SheetEntry::name);
  if (found == sheets.end()) {
    found = std::ranges::find(sheets, folded(name), [](const SheetEntry& sheet) { return folded(sheet.name); });
  }
  if (found != sheets.end()) return *found;
  throw InputError(phrase("{} has no sheet {}.", source, in_quotes(name)),
                   phrase("Give {sheet} one of {}.", listed_names(sheets)));
}

}  // namespace

Sheet read_workbook(const ByteSource& bytes, const std::optional<std::string>& name, char decimal_mark,
                    const std::string& source) {
  Package package(bytes, source);
  SheetContext context{.decimal_mark = decimal_mark};
  std::vector<SheetEntry> sheets = read_contents(package, context, source);
  if (sheets.empty()) throw InputError(fmt::format("{} has no sheet of cells.", source));
  const auto read = [&](const SheetEntry& entry) {
    return read_sheet(package, entry.part, context, fmt::format("{}, sheet {}", source, in_quotes(entry.name)));
  };
  if (name) return read(sheet_named(sheets, *name, source));

  std::stable_partition(sheets.begin(), sheets.end(), [](const SheetEntry& entry) { return !entry.hidden; });
  for (std::size_t index = 0; index < sheets.size(); ++index) {
    Sheet sheet = read(sheets[index]);
    if (sheet.rows.empty()) continue;
    if (index + 1 < sheets.size()) sheet.others = listed_names(std::span(sheets).subspan(index + 1));
    return sheet;
  }
  throw InputError(fmt::format("{} is empty.", source));
}

}  // namespace evinet
