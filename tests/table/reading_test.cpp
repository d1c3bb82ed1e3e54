#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>

#include "base/words.hpp"
#include "table/archives.hpp"
#include "table/csv_writer.hpp"
#include "table/dates.hpp"
#include "table/encoding.hpp"
#include "table/helpers.hpp"
#include "table/numbers.hpp"

namespace evinet::testing {
namespace {

using namespace std::string_literals;
using Numbers = std::vector<double>;

struct SavedFile {
  const char* name;
  std::string text;
  const char* note = nullptr;  ///< What the user must be told.
  ReadOptions options;
};

const std::string kRows = "a,-1.5,1200\nb,0.25,35\na,2,40000\nc,3,7\n";
const std::string kClean = "kind,x,y\n" + kRows;

const std::vector<SavedFile> kSavedFiles = {
    {"Clean", kClean},
    {"NoFinalLineEnd", kClean.substr(0, kClean.size() - 1)},
    {"MixedLineEnds", "kind,x,y\r\na,-1.5,1200\rb,0.25,35\na,2,40000\r\nc,3,7\r"},
    {"ByteOrderMark", "\uFEFF\"kind\",x,y\n" + kRows},
    {"Tabs", "kind\tx\ty\na\t-1.5\t1200\nb\t0.25\t35\na\t2\t40000\nc\t3\t7\n"},
    {"AlignedWithBlanks", " kind     x      y\n a   -1.5   1200 \n b \t 0.25     35\n a 2  40000\n c 3 7\n"},
    {"BlanksAndDecimalCommas", "kind x y\na -1,5 1200\nb 0,25 35\na 2,0 40000\nc 3,0 7\n"},
    {"SemicolonsAndDecimalCommas", "kind;x;y\na;-1,5;1200\nb;0,25;35\na;2,0;40000\nc;3,0;7\n"},
    {"ThousandsPoints", "kind;x;y\na;-1,5;1.200\nb;0,25;35\na;2;40.000\nc;3;7\n"},
    {"ThousandsCommas", "kind,x,y\na,-1.5,\"1,200\"\nb,0.25,35\na,2,\"40,000\"\nc,3,7\n"},
    {"ThousandsSpaces", "kind;x;y\na;-1,5;1\u202F200\nb;0,25;35\na;2;40 000\nc;3;7\n"},
    {"QuotedDecimalCommas", "kind,x,y\na,\"-1,5\",1200\nb,\"0,25\",35\na,2,40000\nc,3,7\n"},
    {"SpreadsheetFormats", "kind,x,y\na,(1.5),$1200\nb,25%,$35.00\na,+2,\"$40,000\"\nc,３,$7\n"},
    {"Padding", "kind , x , y\n a, -1.5, 1200\n\"b \", \"0.25\" ,35\u00A0\na,2,40000\nc,3,7\n"},
    {"TrailingDelimiters", "kind,x,y,\na,-1.5,1200,\nb,0.25,35,\na,2,40000,\nc,3,7,\n"},
    {"TrailingDelimitersInRowsOnly", "kind,x,y\na,-1.5,1200,\nb,0.25,35,\na,2,40000,\nc,3,7,\n"},
    {"TrailingDelimiterInHeaderOnly", "kind,x,y,\n" + kRows},
    {"EmptyFirstColumn", ",kind,x,y\n,a,-1.5,1200\n,b,0.25,35\n,a,2,40000\n,c,3,7\n"},
    {"BlankLines", "\n\nkind,x,y\n\na,-1.5,1200\n  \nb,0.25,35\na,2,40000\nc,3,7\n,,\n\n"},
    {"EmptyRow", "kind,x,y\na,-1.5,1200\n,,\nb,0.25,35\na,2,40000\nc,3,7\n", "line 3: passed over 1 empty row"},
    {"Title", "Results of run 5, in March\n\n" + kClean, "line 3: the table starts here"},
    {"TitleAsWideAsTheTable", "My lab log\nkind x y\na -1.5 1200\nb 0.25 35\na 2 40000\nc 3 7\n",
     "line 2: the table starts"},
    {"UnitsBetweenBlanks", "kind x y\n- mm m/s\na -1.5D+00 1200\nb 2.5D-01 35\na 2 40000\nc 3 7\n", "row of units"},
    {"PaddedTitles", "Results,,\n,,\nRows,4,\n\n" + kClean, "line 5: the table starts here"},
    {"Remarks", "# from: a, b, c\n# on 2024-01-05\n" + kClean, "line 3: the table starts here"},
    {"LongPreamble", "a,1\nb,2\nc,3\nd,4\ne,5\nf,6\ng,7\nh,8\ni,9\n" + kClean, "line 10: the table starts here"},
    {"GroupNames", "Details,Values,\n" + kClean, "line 2: the table starts here"},
    {"Units", "kind,x,y\n,mm,kg\n" + kRows, "line 2: passed over as a row of units"},
    {"Logger", "TOA5,hut\nkind,x,y\n,mV,Deg C\n,Smp,Avg\n" + kRows,
     "line 3: passed over as a row of units, with 1 more"},
    {"LoggerWithAWideTitle", "TOA5,hut,CR1000,4711,Std.32,CPU:a,815,T1\nkind,x,y\nTS,mV,V\n,Avg,Avg\n" + kRows,
     "line 2: the table starts"},
    {"LoggerWithATitleAsWide", "TOA5,4711,hut\nkind,x,y\n-,-,V\n-,-,Max\n" + kRows, "line 2: the table starts"},
    {"LoggerSavedBySpreadsheet",
     "TOA5,hut,CR1000,4711,Std.32,CPU:a,815,T1\nkind,x,y,,,,,\nTS,mV,V,,,,,\n,,Avg,,,,,\n"
     "a,-1.5,1200,,,,,\nb,0.25,35,,,,,\na,2,40000,,,,,\nc,3,7,,,,,\n",
     "with 1 more row"},
    {"Legend", kClean + "\nLegend\nx = dose, in g\ny,yield,kg\n", "line 7: passed over 3 remarks below the table"},
    {"LegendWithoutAHeading", kClean + "\nx,dose\ny,yield\n", "line 7: passed over 2 remarks"},
    {"PaddedLegend", kClean + ",,\nNotes,,\n1,clay,\n,,\nSource: our lab,,\n", "line 7: passed over 3 remarks"},
    {"TotalsAndLegend", kClean + "\nTotal,3.75,41242\n\nx,dose,g\n", "line 7: passed over 1 row of totals"},
    {"Gzip", gzipped(kClean)},
    {"GzipInPieces", gzipped("kind,x,") + gzipped("y\n" + kRows) + gzipped("")},
    {"NumPyHeader", "# kind x y\na -1.5 1200\nb 0.25 35\na 2 40000\nc 3 7\n"},
    {"NumPyHeaderWithCommas", "# kind,x,y\n" + kRows},
    {"ExcelSeparatorLine", "sep=,\n" + kClean},
    {"CodeFence", "```csv\n" + kClean + "```\n", "line 7: passed over 1 remark"},
    {"Totals", kClean + "Total,3.75,41242\n", "line 6: passed over 1 row of totals"},
    {"TotalsAndMeans", kClean + "Sum:,,41242\nAverage,0.94,10310.5\n", "line 6: passed over 2 rows of totals"},
    {"Utf16",
     "\xFF\xFEk\0i\0n\0d\0,\0x\0,\0y\0\n\0"s +
         [] {
           std::string wide;
           for (const char c : kRows) wide += {c, '\0'};
           return wide;
         }(),
     nullptr,
     {.encoding = "UTF-16"}},
    {"ChosenDelimiter", "kind:x:y\na:-1.5:1200\nb:0.25:35\na:2:40000\nc:3:7\n", nullptr, {.delimiter = ":"}},
    {"SkippedLines", "p,q,r\n1,2,3\n" + kClean, nullptr, {.skip = 2}},
};

class SavedFiles : public ::testing::TestWithParam<int> {};

TEST_P(SavedFiles, GiveTheCleanTable) {
  const SavedFile& file = kSavedFiles[GetParam()];
  const Table table = parse_table(file.text, file.options);
  ASSERT_EQ(table.columns(), 3);
  EXPECT_EQ(table.name(0), "kind");
  EXPECT_EQ(table.text(1, 0), "b");
  EXPECT_EQ(numbers_of(table, "x"), Numbers({-1.5, 0.25, 2, 3}));
  EXPECT_EQ(numbers_of(table, "y"), Numbers({1200, 35, 40000, 7}));
  EXPECT_EQ(content_hash(table), content_hash(parse_table(kClean)));
  EXPECT_TRUE(file.note != nullptr ? mentions(table.notes(), file.note) : table.notes().empty())
      << ::testing::PrintToString(table.notes());
}

INSTANTIATE_TEST_SUITE_P(Reading, SavedFiles, ::testing::Range(0, static_cast<int>(kSavedFiles.size())),
                         [](const auto& file) { return kSavedFiles[file.param].name; });

auto reading(const std::string& text, const ReadOptions& options = {}) {
  return [=] { return parse_table(text, options, "t.csv"); };
}

auto reading_x(const std::string& text) {
  return [=] { return numbers_of(parse_table(text, {}, "t.csv"), "x"); };
}

TEST(Reading, NumbersTheColumnsOfATableWithoutAHeader) {
  for (const char* text : {"a,1.5,2\nb,2.5,4\n", "a 1.5 2\nb 2.5 4\n", "Run\n\na;1,5;2\nb;2,5;4\n"}) {
    const Table table = parse_table(text);
    EXPECT_EQ(numbers_of(table, "2"), Numbers({1.5, 2.5})) << text;
    EXPECT_TRUE(mentions(table.notes(), "--header yes"));
  }
  EXPECT_EQ(parse_table("y,n,y\nn,n,y\ny,y,n\n").rows(), 3);
  EXPECT_EQ(parse_table("p,q,r\nn,n,y\ny,y,n\n").rows(), 2);
}

TEST(Reading, TakesWhatMatlabAndOctaveSave) {
  for (const std::string width : {"2", "3"}) {
    const std::string rows = width == "2" ? " 1.5 2\n 2.5 4\n" : " 1.5 2 0\n 2.5 4 1\n";
    const Table table =
        parse_table(fmt::format("# name: A\n# type: matrix\n# rows: 2\n# columns: {}\n{}", width, rows));
    EXPECT_EQ(numbers_of(table, "2"), Numbers({2, 4})) << width;
    EXPECT_EQ(table.name(0), "1");
  }
  EXPECT_TRUE(is_missing("<undefined>") && is_missing("<missing>"));
  EXPECT_TRUE(mentions(parse_table("1.5,2,3,4,5\n7,6,5,4,3\n").notes(), "transpose"));
  EXPECT_FALSE(mentions(parse_table("1.5,2\n7,6\n").notes(), "transpose"));
}

TEST(Reading, AsksWhetherCountingNumbersAreAHeader) {
  const std::string text = "0,1,2\n0.5,0.7,0.1\n0.2,0.3,0.4\n";
  EXPECT_TRUE(refuses(reading(text), {"line 1", "--header"}));
  EXPECT_EQ(numbers_of(parse_table(text, {.header = true}), "2"), Numbers({0.1, 0.4}));
  EXPECT_EQ(numbers_of(parse_table(text, {.header = false}), "2"), Numbers({1, 0.7, 0.3}));
}

TEST(Reading, TakesHeadersThatAreMostlyNumbersOrLackTheIndex) {
  EXPECT_EQ(numbers_of(parse_table("400,402,404,fat\n1,2,3,4\n5,6,7,8\n"), "402"), Numbers({2, 6}));
  EXPECT_EQ(numbers_of(parse_table(",0,1\n0,2.5,3\n1,6,7\n"), "1"), Numbers({3, 7}));
  EXPECT_EQ(numbers_of(parse_table("Operator,Bob\nx,y\n0,2.5\n1,6\n"), "y"), Numbers({2.5, 6}));
  EXPECT_EQ(numbers_of(parse_table(",y\n0,2.5\n1,6\n"), "y"), Numbers({2.5, 6}));
  EXPECT_EQ(numbers_of(parse_table("\"x\" \"y\"\n\"1\" 5 6\n\"2\" 7 8\n"), "x"), Numbers({5, 7}));
}

TEST(Reading, TakesOneColumnAndOneRow) {
  EXPECT_EQ(numbers_of(parse_table("x\n1,5\n2\n3,25\n"), "x"), Numbers({1.5, 2, 3.25}));
  EXPECT_EQ(numbers_of(parse_table("x\n1970-01-02 12:00\n1970-01-03 00:00\n"), "x"), Numbers({1.5, 2}));
  EXPECT_EQ(numbers_of(parse_table("body mass\n1\n2\n"), "body mass"), Numbers({1, 2}));
  EXPECT_EQ(parse_table("city\nNew York\nSan Jose\nRome\n").text(1, 0), "San Jose");
  EXPECT_EQ(parse_table("x\n1\n\"\"\n3\n").rows(), 3);
  EXPECT_EQ(parse_table("x,kind\n1,average\n").rows(), 1);
  EXPECT_EQ(parse_table("x,kind\nNA,u\n").rows(), 1);
}

TEST(Reading, KeepsQuotedTextAndCountsItsLines) {
  const Table table = parse_table("note,x\n\"a, \"\"b\"\"\r\n\r\nc\",1\n5\" pipe,2\n");
  EXPECT_EQ(table.text(0, 0), "a, \"b\"\n\nc");
  EXPECT_EQ(table.text(1, 0), "5\" pipe");
  EXPECT_EQ(table.line(1), 5);
}

TEST(Reading, RefusesALoneQuoteForSameAsAbove) {
  // Each line is a row, with D where the quote goes. Dates and decimal commas make other delimiters plausible.
  const std::vector<std::pair<char, std::string>> rows = {
      {',', "D,1.5,2"},        {',', "1.5,D,2"},   {',', "1.5,2,D"},  {',', "D,D,2"}, {',', "D,2,D"},
      {',', "D,D,D"},          {';', "1,5;D;2,5"}, {'\t', "D\t1\t2"}, {' ', "1 D 2"}, {',', "2024-01-05 10:30, D ,2"},
      {',', "\"1,200.5\",D,2"}};
  for (const auto& [delimiter, row] : rows) {
    for (const int every : {1, 2, 13, 39}) {
      std::string text = fmt::format("a{0}b{0}c\n", delimiter);
      for (int index = 0; index < 40; ++index) {
        std::string line = row + "\n";
        std::ranges::replace(line, 'D', index > 0 && index % every == 0 ? '"' : 'u');
        text += line;
      }
      EXPECT_TRUE(refuses(reading(text), {fmt::format("line {}:", every + 2).c_str(), "quote"})) << row << every;
    }
  }
  for (const char* above : {"", "k,x,y,\nu,0,0,\n", "k,x,y\nu,0,0\n# a, b, c, d\n"}) {
    EXPECT_TRUE(refuses(reading(above + "\",1,2\n\",3,4\nv,5,6\nv,7,8\n"s), {"quote"})) << above;
  }
  EXPECT_TRUE(refuses(reading("k\nu\n\"\nv\n\"\n"), {"line 3", "same as above"}));
}

TEST(Reading, NotesAQuoteThatMayJoinRowsAndNoOther) {
  EXPECT_TRUE(mentions(parse_table("size,x\nm,0\n\"big,1\n5\",2\ns,3\n").notes(), "line 3: a quote joins lines"));
  for (const char* cell : {"\"\nfoo\n\"", "\",\"", "\"\"\"\"", "\"a, b\nc\"", "\"x=1;\ny=2;\""}) {
    const Table table = parse_table(fmt::format("x,y,note\n1,2,{0}\n3,4,u\n5,7,{0}\n", cell));
    EXPECT_EQ(numbers_of(table, "y"), Numbers({2, 4, 7})) << cell;
    EXPECT_TRUE(table.notes().empty()) << cell;
  }
}

TEST(Reading, KeepsRowsThatFollowABlankLine) {
  for (const char* rows : {"d,1,2\n", "a,,\n", "d,NA,NA\n", "d,,\ne,1,2\n", "d,low,low\ne,1,2\n", "d,1,low\n"}) {
    const std::string text = rows;
    EXPECT_EQ(parse_table(kClean + "\n" + rows).rows(), 4 + std::ranges::count(text, '\n')) << text;
  }
  EXPECT_EQ(parse_table("p,q\nu,v\nu,w\n\nt,v\nu,z\nThe end\n").rows(), 4);
  EXPECT_TRUE(refuses(reading(kClean + "\nd,1"), {"line 7", "2 cells"}));
  EXPECT_TRUE(refuses(reading(kClean + "\nSecond run\nd,1,2\n"), {"line 7", "1 cell"}));
}

TEST(Reading, PassesOverALegendThatHoldsANumber) {
  const Table table = parse_table("k,x,y,z\na,1,2,3\nb,2,4,7\na,3,5,1\nb,4,1,2\na,6,2,2\n,,,\nx,dose,,\nyear,2024,,\n");
  EXPECT_EQ(table.rows(), 5);
  EXPECT_TRUE(mentions(table.notes(), "line 8: passed over 2 remarks"));
}

TEST(Reading, ALegendLongerThanTheTableDecidesNothing) {
  for (const char delimiter : {',', ';', '\t', ' '}) {
    for (const char* entry : {"v|its meaning", "v|meaning||", "a name, and what it means", "v; a; b"}) {
      std::string text = "x|y|z\nmm|kg|s\n1|2|5\n3|4|1\n5|7|2\n\nTaken in 2024\n" +
                         fmt::format("{}\n", fmt::join(std::vector(40, entry), "\n"));
      std::ranges::replace(text, '|', delimiter);
      const Table table = parse_table(text);
      EXPECT_EQ(numbers_of(table, "y"), Numbers({2, 4, 7})) << delimiter << entry;
      EXPECT_TRUE(mentions(table.notes(), "line 7: passed over 41 remarks")) << delimiter << entry;
    }
  }
  EXPECT_EQ(parse_table("Gain 5 10\nRange 1 2\nRate 3 4\n\nk,c,y\nu,p,1\nv,q,2\nu,q,4\nw,p,3\n").rows(), 4);
}

TEST(Reading, ARemarkOfTwoWordsDoesNotMakeBlanksTheDelimiter) {
  const std::string rows = "time,y\n2024-01-05 10:00,1\n2024-01-05 11:00,2\n2024-01-05 12:00,4\n";
  for (const char* remark : {"Source: lab\n", "\nSource: lab\n"}) {
    EXPECT_EQ(numbers_of(parse_table(rows + remark), "y"), Numbers({1, 2, 4})) << remark;
  }
}

TEST(Reading, TakesALoggerOfOneChannelButNotRowsOfWordsForUnits) {
  const std::string rows = "10:00,1.5\n10:01,2\n10:02,3\n10:03,4\n";
  EXPECT_EQ(numbers_of(parse_table("Logger 7\ntime,heat\nmin,°C\nSmp,Avg\n" + rows), "heat"), Numbers({1.5, 2, 3, 4}));
  EXPECT_EQ(parse_table("kind,x,y\n,mm,kg\na,low,low\n" + kRows).rows(), 5);
}

TEST(Reading, TakesAnEncodingsNameAsPythonSpellsIt) {
  for (const char* name : {"latin-1", "Latin_1", "latin1", "ISO_8859-15", "Windows-1252", "cp1252"}) {
    EXPECT_EQ(parse_table("caf\xE9\n2\n", {.encoding = name}).name(0), "café") << name;
  }
  EXPECT_EQ(parse_table("caf\x8E\n2\n", {.encoding = "mac_roman"}).name(0), "café");
  EXPECT_EQ(parse_table("\uFEFFé\n2\n", {.encoding = "utf-8-sig"}).name(0), "é");
  EXPECT_EQ(parse_table("\xE9\0\n\0\x32\0"s, {.encoding = "utf_16_le"}).name(0), "é");
  EXPECT_TRUE(refuses(reading(kClean, {.encoding = "_"}), {"not known"}));
}

TEST(Reading, RefusesGzipThatIsCutShortOrChanged) {
  std::string text = "x,y\n";
  for (int row = 0; row < 60'000; ++row) text += fmt::format("{},{}\n", row, std::sin(row));
  std::string bytes = gzipped(text);
  EXPECT_EQ(content_hash(parse_table(bytes)), content_hash(parse_table(text)));
  for (const std::size_t size : {std::size_t{2}, bytes.size() / 2, bytes.size() - 1}) {
    EXPECT_TRUE(refuses(reading(bytes.substr(0, size)), {"t.csv", "cut short"})) << size;
  }
  EXPECT_TRUE(refuses(reading(bytes + "1,2\n"), {"damaged"}));
  bytes[bytes.size() - 6] ^= 1;  // In its checksum.
  EXPECT_TRUE(refuses(reading(bytes), {"damaged"}));
}

TEST(Reading, NamesOtherFormatsFirst) {
  const std::vector<std::pair<std::string, const char*>> files = {
      {"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1", "t.csv is an old Excel workbook"},
      {"PAR1\x15\x04", "t.csv is a Parquet file"},
      {"MATLAB 5.0 MAT-file, Platform: x\n", "t.csv is a MATLAB"},
      {"<html><table><tr><td>1,5", "t.csv is a web page"},
      {"BZh91AY&SY", "t.csv is a bzip2 file"},
      {gzipped("X\n\0\0\0\3"s), "t.csv is an R .rds file"},
      {gzipped(gzipped(kClean)), "t.csv is a file gzipped twice"},
      {gzipped("t.csv" + std::string(252, '\0') + "ustar"), "t.csv is a tar archive"},
      {zipped({{"t.csv", kClean}}), "t.csv is a zip archive"},
      {zipped({{"content.xml", ""}}), "t.csv is an OpenDocument"},
      {WorkbookParts{.workbook = "<document/>"}.bytes(), "t.csv is an Office document"}};
  for (const auto& [bytes, start] : files) EXPECT_TRUE(refuses(reading(bytes), {start}));
  EXPECT_EQ(parse_table("PAR1,BZh9\n1,2\n").name(0), "PAR1");
}

TEST(Reading, DecodesAcrossPieces) {
  std::string text = "name,x\r\n";
  for (int row = 0; row < 40000; ++row) text += "é€,1\r\n";  // An odd length, so pieces end at every offset.
  const Table table = parse_table(text);
  EXPECT_EQ(table.line(39999), 40001);
  EXPECT_EQ(table.text(39999, 0), "é€");
  EXPECT_TRUE(refuses(reading(text + "caf\xE9,2\n"), {"line 40002", "--encoding"}));
  EXPECT_EQ(parse_table("name,x\ncaf\xE9,2\n", {.encoding = "windows-1252"}).text(0, 0), "café");
}

TEST(Reading, NamesThePlaceAndTheRemedy) {
  EXPECT_TRUE(refuses(reading(""), {"t.csv is empty"}));
  EXPECT_TRUE(refuses(reading("a,b\n"), {"no rows"}));
  EXPECT_TRUE(refuses(reading(kClean + "d,1,2,3\n"), {"t.csv, line 6", "4 cells", "3 columns"}));
  EXPECT_TRUE(refuses(reading(kClean + "d,1,5,\n"), {"line 6", "4 cells"}));
  EXPECT_TRUE(refuses(reading("a,b,\n1,2,\n1,5,2,\n3,4,\n5,6,\n"), {"line 3", "4 cells"}));
  EXPECT_TRUE(refuses(reading("a,b,\n1,2,\n2,\n3,4,\n5,6,\n"), {"line 3", "2 cells"}));
  EXPECT_TRUE(refuses(reading(kClean + "d,1"), {"line 6", "2 cells"}));
  EXPECT_TRUE(refuses(reading(kClean + "oops\nd,1,2\n"), {"line 6", "1 cell"}));
  EXPECT_TRUE(refuses(reading("a,b\n1,5,2,5\n3,5,4,5\n"), {"line 1 has 2 cells", "--delimiter"}));
  EXPECT_TRUE(refuses(reading(kClean + "\"d,1,2\ne,1,2\n"), {"line 6", "quote"}));
  EXPECT_TRUE(refuses(reading(kClean + "\"d,1,2\n\"e,1,2\n"), {"line 6", "quote"}));
  EXPECT_TRUE(refuses(reading("a\0,\0b\0"s), {"line 1", "--encoding"}));
  EXPECT_TRUE(refuses(reading("a,b\n1,\xC3"), {"line 2", "--encoding"}));
  EXPECT_TRUE(refuses(reading(kClean, {.encoding = "klingon"}), {"klingon"}));
  EXPECT_TRUE(refuses(reading(kClean, {.delimiter = "::"}), {"--delimiter"}));
  EXPECT_TRUE(refuses(reading(kClean, {.decimal = "x"}), {"--decimal"}));
  EXPECT_TRUE(refuses(reading(kClean, {.skip = -1}), {"--skip"}));
  EXPECT_TRUE(refuses(reading(kClean, {.date_order = "ydm"}), {"--date-order"}));
  EXPECT_TRUE(refuses([] { return read_table("absent.csv"); }, {"absent.csv", "No such file"}));
  EXPECT_TRUE(refuses([] { return read_table("."); }, {"directory"}));
}

TEST(Reading, NeverGuessesAMarkThatTheTableLeavesOpen) {
  const std::string commas = "x,y\n\"1,234\",1\n\"5,678\",2\n";
  EXPECT_TRUE(refuses(reading_x(commas), {"line 2", "1,234", "--decimal"}));
  EXPECT_EQ(numbers_of(parse_table(commas, {.decimal = "."}), "x"), Numbers({1234, 5678}));
  EXPECT_EQ(numbers_of(parse_table(commas, {.decimal = ","}), "x"), Numbers({1.234, 5.678}));
  EXPECT_TRUE(refuses(reading_x("x;y\n1.234;1\n5.678;2\n"), {"--decimal"}));
  EXPECT_EQ(reading_x("x,y\n1.234,1\n5.678,2\n")(), Numbers({1.234, 5.678}));
  EXPECT_TRUE(refuses(reading_x("x;y\n1.5;1\n2.5;2\n3,5;4\n"), {"line 4", "decimal point"}));
  EXPECT_TRUE(refuses(reading_x("x,y\n$1,1\n$2,2\n€3,4\n"), {"line 4", "currency"}));
}

TEST(Reading, KeepsRowsThatOnlyResembleTotals) {
  EXPECT_EQ(parse_table("x,y\n1,1\n2,2\n3,3\n").rows(), 3);
  EXPECT_EQ(parse_table("grade,x\ngood,1\nbad,3\naverage,2\n").rows(), 3);
  EXPECT_EQ(parse_table("grade,x\ngood,1\nbad,3\naverage,2\naverage,2\naverage,2\n").rows(), 5);
  const Table subtotal = parse_table("kind,x\na,1\nb,2\nSubtotal,3\na,5\nb,9\n");
  EXPECT_EQ(subtotal.rows(), 5);
  EXPECT_TRUE(mentions(subtotal.notes(), "line 4: this looks like a row of totals"));
}

TEST(Reading, PassesOverStatisticsBelowAMeanButNotPlacesAboveATotal) {
  const std::string rows = "place,x\nNY,100\nCA,300\nTX,200\nWA,600\n";
  const Table table = parse_table(rows + "\nMean,300\nStd. dev.,216\nMin,100\nMax:,600\nn,4\n");
  EXPECT_EQ(table.rows(), 4);
  EXPECT_TRUE(mentions(table.notes(), "line 7: passed over 5 rows of totals"));
  EXPECT_EQ(parse_table(rows + "SD,1\nTotal,1201\n").rows(), 5);
  EXPECT_EQ(parse_table(rows + "SD,1\nSE,2\n").rows(), 6);
  EXPECT_TRUE(mentions(parse_table(rows + "Mean,300\nSkew,1.2\n").notes(), "line 6: this looks like a row of totals"));
}

TEST(Reading, FindsTotalsWithoutALabelButKeepsThemInMemory) {
  EXPECT_EQ(parse_table("x,y\n1,2\n3,1\n2,7\n5,1\n4,4\n15,15\n").rows(), 5);
  const Table table({{"x", Numbers{1, 3, 2, 5, 4, 15}}, {"y", Numbers{2, 1, 7, 1, 4, 15}}});
  EXPECT_EQ(table.rows(), 6);
  EXPECT_TRUE(mentions(table.notes(), "row 6: this looks like a row of totals"));
}

TEST(Reading, TakesTheUsersWordsForMissing) {
  const Numbers x = numbers_of(parse_table("x,y\n-999.0,1\nlost,2\n3,4\n", {.missing = {"-999", "lost"}}), "x");
  EXPECT_TRUE(std::isnan(x[0]) && std::isnan(x[1]) && x[2] == 3);
}

TEST(Reading, ALargeTableKeepsItsCodesAndItsValues) {
  std::string text = "code,long,label,x,y\n";
  for (int row = 0; row < 400'001; ++row) text += "007,12345678901234567891,1.0,1.2500,1000000\n";
  const Table table = parse_table(text);
  const std::vector<std::string> expected = {"007", "12345678901234567891", "1.0", "1.25", "1000000"};
  for (int column = 0; column < 5; ++column) EXPECT_EQ(table.text(400'000, column), expected[column]);
}

TEST(Numbers, AreNotMadeOfWhatOnlyResemblesThem) {
  for (const char* cell : {"inf", "1e999", "0x10", "1,23,4", "1.2.3", "12 34", "1-2", "--1", "+-1", "-", "$", "10²",
                           "10₂", "1 kg", "1e", "(1", "()", "1,2.5", "%"}) {
    EXPECT_FALSE(is_number(cell)) << cell;
  }
  EXPECT_EQ(parse_number("12,34,567.5", Decimal::point), 1234567.5);
  EXPECT_EQ(parse_number("1'234.5", Decimal::point), 1234.5);
  EXPECT_EQ(parse_number("\u22121,5E+02", Decimal::comma), -150);
  EXPECT_EQ(parse_number("1.234,5- €", Decimal::comma), -1234.5);
  EXPECT_EQ(parse_number("7.3%", Decimal::point), 0.073);
}

TEST(Dates, BecomeDaysSince1970) {
  for (const char* cell : {"2024-01-05", "2024/1/5", "05.01.2024", "5 Jan 2024", "January 5, 2024", "05-Jan-24"}) {
    EXPECT_EQ(parse_date(cell, DateOrder::unknown), 19727) << cell;
  }
  for (const char* cell : {"2024-01-05T18:00:00Z", "2024-01-05 20:30:00.000+02:30", "5 Jan 2024 6:00 PM"}) {
    EXPECT_EQ(parse_date(cell, DateOrder::unknown), 19727.75) << cell;
  }
  for (const char* cell : {"2023-02-29", "1.2.10", "2024-01-05 x", "555-1234", "10-20-300", "Mayo 2024"}) {
    EXPECT_FALSE(is_date(cell)) << cell;
  }
  EXPECT_EQ(parse_time("12:30 am"), 1800);
  EXPECT_EQ(parse_time("100:00:01.5"), 360001.5);
}

TEST(Dates, TakeTheirOrderFromTheColumnOrTheOption) {
  EXPECT_EQ(reading_x("x\n01/02/1970\n13/01/1970\n")(), Numbers({31, 12}));
  EXPECT_EQ(reading_x("x\n01/02/1970\n01/13/1970\n")(), Numbers({1, 12}));
  EXPECT_EQ(reading_x("x\n01.02.1970\n03.01.1970\n")(), Numbers({31, 2}));
  EXPECT_TRUE(refuses(reading_x("x\n01/02/1970\n01/03/1970\n"), {"line 2", "--date-order"}));
  EXPECT_TRUE(refuses(reading_x("x\n13/01/1970\n01/13/1970\n01/02/1970\n"), {"--date-order"}));
  EXPECT_EQ(numbers_of(parse_table("x\n01/02/1970\n", {.date_order = "mdy"}), "x"), Numbers({1}));
}

TEST(Names, MatchDespiteCaseSpacesAndFormUnlessAmbiguous) {
  const Table table = parse_table("Größe,cafe\u0301,ph,pH,water\n1,2,3,4,5\n");
  EXPECT_EQ(table.column(" GRÖSSE "), 0);
  EXPECT_EQ(table.column("Café"), 1);
  EXPECT_EQ(table.column("pH"), 3);
  EXPECT_TRUE(refuses([&] { return table.column("PH"); }, {"column 3", "column 4"}));
  EXPECT_TRUE(refuses([&] { return table.column("watre"); }, {"Did you mean \"water\"?"}));
  EXPECT_TRUE(refuses([&] { return table.column("cement"); }, {"Its columns are"}));
  EXPECT_EQ(in_quotes("a\x1b[0m\n\xFF"), R"("a\x1b[0m\x0a\xff")");
  EXPECT_EQ(without_controls("é\u009b\u2028\n\t"), "é\\x9b\\u2028\n\\x09");
}

TEST(TablesInMemory, TypeTextAsFilesDoAndSelectRows) {
  const Table table({{"x", Numbers{1, NAN, 3}}, {"day", std::vector<std::string>{"1970-01-02", "", " 1970-01-09"}}});
  const Table part = table.select_rows(std::vector{2, 0});
  EXPECT_EQ(numbers_of(part, "day"), Numbers({8, 1}));
  EXPECT_EQ(part.place(0), "table, row 3");
  EXPECT_EQ(table.text(1, 0), "");
  EXPECT_TRUE(refuses([] { return Table({{"x", Numbers{1}}, {"y", Numbers{1, 2}}}); }, {"\"y\" has 2 values"}));
  EXPECT_TRUE(refuses([] { return numbers_of(Table({{"x", Numbers{1, INFINITY}}}), "x"); }, {"row 2", "inf"}));
}

TEST(CsvWriting, KeepsFormulasTextAndNumbersNumbers) {
  EXPECT_EQ(csv_text("=1+1"), "'=1+1");
  EXPECT_EQ(csv_text("-2+3"), "'-2+3");
  EXPECT_EQ(csv_text("\t@SUM(A1)"), "\"'\t@SUM(A1)\"");
  EXPECT_EQ(csv_text("a;=1"), "\"a;=1\"");
  EXPECT_EQ(csv_text("-1"), "-1");
  EXPECT_EQ(csv_text("-"), "-");
  EXPECT_EQ(csv_number(0.1), "0.1");
  EXPECT_EQ(csv_number(NAN), "");
}

RC_GTEST_PROP(CsvWriting, ReadsBackExactly, (const std::vector<double>& values)) {
  RC_PRE(!values.empty());
  std::string text = "note,x\n";
  std::vector<std::string> notes;
  for (const double value : values) {
    notes.push_back("a" + *rc::gen::container<std::string>(rc::gen::elementOf(",;\t\"\n x1"s)) + "z");
    text += csv_line(std::vector{csv_text(notes.back()), csv_number(value)});
  }
  const Table table = parse_table(text);
  RC_ASSERT(numbers_of(table, "x") == values);
  for (int row = 0; row < table.rows(); ++row) RC_ASSERT(table.text(row, 0) == notes[row]);
}

}  // namespace
}  // namespace evinet::testing
