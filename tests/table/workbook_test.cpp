#include <fmt/format.h>
#include <gtest/gtest.h>

#include "table/archives.hpp"
#include "table/encoding.hpp"
#include "table/helpers.hpp"
#include "table/workbook/cell_text.hpp"

namespace evinet::testing {
namespace {

std::string fixture(const std::string& name) { return "tests/table/fixtures/" + name; }

auto opening(const WorkbookParts& parts, const ReadOptions& options = {}) {
  return [=] { return parse_table(parts.bytes(), options, "b.xlsx"); };
}

class WrittenWorkbooks : public ::testing::TestWithParam<const char*> {};

TEST_P(WrittenWorkbooks, GiveTheTableOfTheSheetSavedAsCsv) {
  const Table table = read_table(fixture(GetParam()));
  const Table saved = read_table(fixture("runs.csv"));
  ASSERT_EQ(table.rows(), 24);
  ASSERT_EQ(table.columns(), 12);
  for (const char* name : {"day", "stamp", "clock", "lasted", "share", "price", "dose", "y"}) {
    EXPECT_EQ(numbers_of(table, name), numbers_of(saved, name)) << name;
  }
  EXPECT_EQ(content_hash(table), content_hash(saved));
  EXPECT_EQ(numbers_of(table, "day")[0], 19727);
  EXPECT_EQ(table.text(0, table.column("code")), "0007");
  EXPECT_EQ(table.text(1, table.column("kind")), "H2O");
  EXPECT_EQ(table.place(23), fixture(GetParam()) + R"(, sheet "Runs", line 27)");
  for (const char* note : {R"(also has "Später", "Lists"; choose with --sheet)", "line 3: the table starts here",
                           "line 28: passed over 1 row of totals", "line 30: passed over 2 remarks below"}) {
    EXPECT_TRUE(mentions(table.notes(), note)) << note;
  }
  EXPECT_EQ(table.notes().size(), 4);

  const Table later = read_table(fixture(GetParam()), {.sheet = "SPÄTER"});
  EXPECT_EQ(content_hash(later), content_hash(read_table(fixture("later.csv"))));
  EXPECT_TRUE(later.notes().empty());
}

INSTANTIATE_TEST_SUITE_P(Workbooks, WrittenWorkbooks,
                         ::testing::Values("libreoffice-1900.xlsx", "libreoffice-1904.xlsx", "openpyxl-1900.xlsx",
                                           "openpyxl-1904.xlsx", "openpyxl-iso-dates.xlsx"));

TEST(Workbooks, TakeTheOptionsOfText) {
  const std::string path = fixture("libreoffice-1900.xlsx");
  EXPECT_EQ(numbers_of(read_table(path, {.decimal = ",", .sheet = "Später"}), "dose")[0], 1.234);
  EXPECT_EQ(content_hash(read_table(path, {.decimal = ",", .date_order = "mdy"})), content_hash(read_table(path)));
  EXPECT_EQ(read_table(path, {.header = false, .skip = 4, .sheet = "Später"}).rows(), 3);
  EXPECT_EQ(read_table(path, {.missing = {"2"}, .sheet = "Später"}).text(0, 1), "");
  EXPECT_TRUE(
      refuses([&] { return read_table(path, {.sheet = "Run"}); }, {R"(no sheet "Run")", R"("Runs", "Später")"}));
  EXPECT_TRUE(refuses([&] { return read_table(path).column("yield"); }, {R"(sheet "Runs")", R"(also has "Später")"}));
  EXPECT_TRUE(mentions(read_table(fixture("later.csv"), {.sheet = "Runs"}).notes(), "--sheet does nothing"));
}

TEST(Workbooks, NeverTakeAFormulaThatWasNotWorkedOutForAValue) {
  EXPECT_TRUE(refuses([] { return read_table(fixture("openpyxl-formulas.xlsx")); }, {"cell I4", "recalculate"}));
  EXPECT_TRUE(refuses([] { return read_table(fixture("xlsxwriter-formulas.xlsx")); }, {"cell B2", "recalculate"}));
  const Table table =
      opening({sheet_of("<row><c><f>0</f><v>0</v></c><c t='str'><f>\"\"</f><v/></c></row>"
                        "<row><c><v>2</v></c><c><v>3</v></c></row>")})();
  EXPECT_EQ(table.text(0, 0), "0");
  EXPECT_EQ(table.text(0, 1), "");
}

TEST(Workbooks, NameTheRowOfAnErrorAndOfMergedCells) {
  const Table table =
      opening({sheet_of("<row><c><v>1</v></c><c><v>0.10000000000000001</v></c></row>"
                        "<row><c r='B3'><v>2</v></c></row>"
                        "<row r='7'><c><v>5</v></c><c t='e'><v>#DIV/0!</v></c></row>",
                        "<mergeCells><mergeCell ref='A2:A3'/></mergeCells>")})();
  EXPECT_EQ(table.text(0, 1), "0.1");
  EXPECT_TRUE(refuses([&] { return table.numbers(1); }, {R"(b.xlsx, sheet "S", line 7)", "#DIV/0!"}));
  EXPECT_TRUE(mentions(table.notes(), "line 2: cells such as A2:A3 are merged"));
  EXPECT_TRUE(mentions(table.notes(), "line 4: passed over 3 empty rows"));
}

TEST(Workbooks, AMergedFootnoteDoesNotHideMergedRows) {
  const Table table =
      opening({sheet_of("<row><c><v>1</v></c><c><v>2</v></c></row><row><c r='B3'><v>3</v></c></row>"
                        "<row><c><v>4</v></c><c><v>9</v></c></row><row><c><v>6</v></c><c><v>7</v></c></row>"
                        "<row r='7'><c t='str'><v>Measured in May</v></c></row>",
                        "<mergeCells><mergeCell ref='A7:B9'/><mergeCell ref='A2:A3'/></mergeCells>")})();
  EXPECT_EQ(table.rows(), 4);
  EXPECT_TRUE(mentions(table.notes(), "line 2: cells such as A2:A3 are merged"));
}

TEST(Workbooks, ALegendLongerThanTheTableDecidesNothing) {
  std::string rows = "<row><c t='str'><v>mm</v></c><c t='str'><v>(kg)</v></c></row>";
  for (const int y : {2, 4, 7}) rows += fmt::format("<row><c><v>1</v></c><c><v>{}</v></c></row>", y);
  rows += "<row/>";
  for (int entry = 0; entry < 20; ++entry)
    rows += "<row><c t='str'><v>v</v></c><c t='str'><v>its meaning</v></c></row>";
  const Table table = opening({sheet_of(rows)})();
  EXPECT_EQ(numbers_of(table, "y"), std::vector<double>({2, 4, 7}));
  EXPECT_TRUE(mentions(table.notes(), "line 7: passed over 20 remarks"));
}

TEST(Workbooks, StoredNumbersDoNotSettleTheMarkOfText) {
  const auto beside = [](const char* text) {
    return opening({sheet_of(fmt::format("<row><c><v>1.234</v></c><c t='str'><v>{}</v></c></row>", text))})();
  };
  EXPECT_EQ(numbers_of(beside("2,5"), "x")[0], 1.234);
  EXPECT_EQ(numbers_of(beside("2,5"), "y")[0], 2.5);
  EXPECT_TRUE(refuses([&] { return beside("2,500").numbers(1); }, {"--decimal"}));
}

TEST(Workbooks, ReadPrefixesEscapesAndRunsButNotPronunciation) {
  const Table table =
      opening({.sheet = "<x:worksheet xmlns:x='n'><x:sheetData><x:row><x:c t='s'><x:v>1</x:v></x:c></x:row>"
                        "<x:row><x:c><x:v>1</x:v></x:c></x:row><x:row r='4'><x:c><x:v>2</x:v></x:c></x:row>"
                        "</x:sheetData></x:worksheet>",
               .strings = "<sst><si/><si><r><t>a_x000D_\n</t></r><r><t>_x00E9__x005F_x0041_</t></r>"
                          "<rPh><t>spoken</t></rPh></si></sst>"})();
  EXPECT_EQ(table.name(0), "a\né_x0041_");
  EXPECT_EQ(table.rows(), 2);
}

TEST(Workbooks, FormatsTellDatesFromNumbers) {
  const auto shown = [](double value, const char* code) { return number_text(value, coded_format(code), false); };
  for (const char* code :
       {"General", "0.00E+00", R"(0.0" days")", R"(0\ \m\m)", "0.0 mm", "[Red]#,##0_);(0)", "[$-407]0", "@"}) {
    EXPECT_EQ(shown(45296.5, code), "45296.5") << code;
  }
  for (const char* code : {"DD.MM.YY", "[$-F800]dddd\\,\\ mmmm\\ dd", "mmm", "m/d/yy h:mm:ss.000"}) {
    EXPECT_EQ(shown(45296.5, code), "2024-01-05 12:00:00") << code;
  }
  EXPECT_EQ(shown(45296.999999999, "d"), "2024-01-06");
  EXPECT_EQ(shown(59, "d"), "1900-02-28");
  EXPECT_EQ(shown(61, "d"), "1900-03-01");
  EXPECT_EQ(shown(1e300, "d"), "1e+300");
  EXPECT_EQ(shown(45296 + 1.5 / 86400, "mm:ss.0"), "00:00:01.500");
  EXPECT_EQ(shown(1.5, "[mm]:ss"), "36:00:00");
  EXPECT_EQ(number_text(0, built_in_format(14), true), "1904-01-01");
  EXPECT_EQ(number_text(0.25, built_in_format(20), true), "06:00:00");
  EXPECT_EQ(number_text(0.25, built_in_format(10), true), "0.25");
}

TEST(Workbooks, DamageIsRefused) {
  const std::string row = "<row><c><v>1</v></c></row>";
  EXPECT_TRUE(refuses(opening({}), {"b.xlsx is empty"}));
  EXPECT_TRUE(refuses(opening({sheet_of(row).substr(0, 110)}), {"damaged", "xl/sheet.xml is not XML"}));
  EXPECT_TRUE(refuses(opening({sheet_of(row + "<row r='2'/>")}), {"damaged", "out of order"}));
  EXPECT_TRUE(refuses(opening({sheet_of("<row><c r='B2'/><c r='A2'/></row>")}), {"damaged", "out of order"}));
  EXPECT_TRUE(refuses(opening({sheet_of("<row><c t='s'><v>0</v></c></row>")}), {"damaged", "cell A2"}));
  EXPECT_TRUE(refuses(opening({"<!DOCTYPE a [<!ENTITY b 'c'>]>" + sheet_of(row)}), {"damaged", "document type"}));
  EXPECT_TRUE(refuses(opening({.relations = "<Relationships/>"}), {"damaged", R"(sheet "S" is not there)"}));

  std::string bytes = WorkbookParts{sheet_of(row)}.bytes();
  EXPECT_TRUE(refuses([&] { return parse_table(bytes.substr(0, bytes.size() - 30)); }, {"cut short"}));
  bytes[bytes.find("<v>1") + 3] = '7';
  EXPECT_TRUE(refuses([&] { return parse_table(bytes); }, {"damaged", "CRC"}));
}

}  // namespace
}  // namespace evinet::testing
