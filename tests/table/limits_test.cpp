#include "table/limits.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "evinet/fit.hpp"
#include "table/archives.hpp"
#include "table/encoding.hpp"
#include "table/helpers.hpp"

namespace evinet::testing {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr bool kCanCap = false;
#else
constexpr bool kCanCap = true;
#endif

/// Each test runs in a child process that may use only so much more memory and processor time.
class TableLimits : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!kCanCap) GTEST_SKIP() << "AddressSanitizer cannot run under a cap on memory.";
    GTEST_FLAG_SET(death_test_style, "threadsafe");
  }

  /// Exits with 2 and the message if `action` is refused, and with 0 if it is not.
  template <class Action>
  [[noreturn]] static void capped(rlim_t megabytes, rlim_t seconds, Action action) {
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const rlim_t bytes = pages * getpagesize() + (megabytes << 20);
    const rlimit memory{bytes, bytes};
    const rlimit time{seconds, seconds};
    if (setrlimit(RLIMIT_AS, &memory) != 0 || setrlimit(RLIMIT_CPU, &time) != 0) std::_Exit(1);
    try {
      std::ignore = action();
    } catch (const InputError& error) {
      std::cerr << error.what();
      std::_Exit(2);
    }
    std::_Exit(0);
  }

  static std::string repeated(std::string_view piece, std::size_t count) {
    std::string text(piece);
    text.reserve(piece.size() * count);
    while (text.size() < piece.size() * count) text.append(text, 0, piece.size() * count - text.size());
    return text;
  }

  /// Columns k0, k1, ... that cycle through `levels` words, and a numeric y.
  static Table categories(int columns, int levels, int rows) {
    std::vector<std::string> words(rows);
    std::vector<double> y(rows);
    for (int row = 0; row < rows; ++row) {
      words[row] = "w" + std::to_string(row % levels);
      y[row] = row;
    }
    std::vector<NamedColumn> table = {{"y", y}};
    for (int column = 0; column < columns; ++column) table.push_back({"k" + std::to_string(column), words});
    return Table(std::move(table));
  }

  const ::testing::ExitedWithCode refused_{2};
  const ::testing::ExitedWithCode accepted_{0};
};

TEST_F(TableLimits, Bytes) {
  const std::string path = ::testing::TempDir() + "evinet_sparse.csv";
  std::ofstream(path) << "x,y\n";
  std::filesystem::resize_file(path, kMaxTableBytes + 1);
  EXPECT_EXIT(capped(20, 2, [&] { return read_table(path); }), refused_, "limit of 4000000000 bytes");
  std::filesystem::remove(path);
}

TEST_F(TableLimits, LineLength) {
  const auto line = [](int bytes) { return parse_table("x,y\n1," + std::string(bytes - 2, 'a') + "\n2,b\n"); };
  EXPECT_EXIT(capped(100, 5, [&] { return line(kMaxLineBytes); }), accepted_, "");
  EXPECT_EXIT(capped(100, 2, [&] { return line(kMaxLineBytes + 1); }), refused_, "line 2.*limit of 4000000 bytes");
  EXPECT_EXIT(capped(100, 5, [] { return parse_table("x,y\n1,\"" + repeated("a\n", 10'000'000)); }), refused_, "quote");
}

TEST_F(TableLimits, UnpackedBytesAndLines) {
  const auto unpack = [](std::string_view line, int count) {
    return parse_table(gzipped("x,y\n1,2\n") + repeated(gzipped(repeated(line, 1'000'000 / line.size())), count),
                       {.skip = kMaxLines});
  };
  EXPECT_EXIT(capped(50, 30, [&] { return unpack(std::string(999, 'a') + "\n", 1001); }), refused_,
              "unpacks.*limit of 1000000000 bytes");
  EXPECT_EXIT(capped(50, 30, [&] { return unpack("\n", 101); }), refused_, "limit of 100000000 lines");
}

TEST_F(TableLimits, Workbooks) {
  const auto declaring = [](std::uint32_t size) {
    std::string bytes = WorkbookParts{sheet_of(repeated("<row/>", 100))}.bytes();
    // The unpacked size stands before the name, in the part's own header and in the index.
    std::memcpy(&bytes[bytes.find("xl/sheet.xml<") - 8], &size, sizeof size);
    std::memcpy(&bytes[bytes.rfind("xl/sheet.xml") - 22], &size, sizeof size);
    return parse_table(bytes);
  };
  EXPECT_EXIT(capped(20, 2, [&] { return declaring(kMaxUnpackedBytes); }), refused_, "limit of 1000000000 bytes");
  EXPECT_EXIT(capped(20, 2, [&] { return declaring(100); }), refused_, "damaged");

  const auto read = [](const std::string& rows) { return parse_table(WorkbookParts{sheet_of(rows)}.bytes()); };
  const std::string cell = "<c><v>1</v></c>";
  EXPECT_EXIT(capped(50, 2, [&] { return read("<row r='1048576'>" + cell + "<c r='XFD1048576'><v>1</v></c></row>"); }),
              accepted_, "");
  EXPECT_EXIT(
      capped(
          50, 2,
          [&] { return read(repeated("<row>" + cell + "</row>", 7000) + "<row><c r='XFD7002'><v>1</v></c></row>"); }),
      refused_, "limit of 100000000 cells");
  EXPECT_EXIT(capped(20, 2, [&] { return read("<row r='2000000000'/>"); }), refused_, "limit of 100000000 lines");
  EXPECT_EXIT(capped(20, 2, [&] { return read(repeated("<a>", 1000)); }), refused_, "limit of 100 deep");
  EXPECT_EXIT(capped(100, 5, [&] { return read("<a b='" + std::string(5'000'000, 'c')); }), refused_,
              "limit of 4000000 bytes");
  const auto repeating = [] {
    return parse_table(WorkbookParts{sheet_of("<row>" + repeated("<c t='s'><v>0</v></c>", 10'000) + "</row>"),
                                     "<sst><si><t>" + std::string(30'000, 'a') + "</t></si></sst>"}
                           .bytes());
  };
  EXPECT_EXIT(capped(50, 2, repeating), refused_, "line 2.*limit of 4000000 bytes");
}

TEST_F(TableLimits, Columns) {
  const auto wide = [](int columns) {
    std::string text = "y";
    for (int column = 1; column < columns; ++column) text += fmt::format(",x{}", column);
    for (const char* cell : {"1,", "2,", "4,"}) text += "\n" + repeated(cell, columns - 1) + cell[0];
    const Table table = parse_table(text);
    return encode_inputs(learn_encoding(table, {.target = {"y"}}), table, all_rows(table));
  };
  EXPECT_EXIT(capped(200, 5, [&] { return wide(kMaxColumns); }), accepted_, "");
  EXPECT_EXIT(capped(50, 2, [&] { return wide(kMaxColumns + 1); }), refused_, "limit of 50000 columns");
  EXPECT_EXIT(capped(200, 5, [] { return parse_table(repeated(repeated("1,", 1'900'000) + "\n", 10)); }), refused_,
              "limit of 50000 columns");
}

TEST_F(TableLimits, Rows) {
  EXPECT_EXIT(capped(400, 10, [] { return parse_table("x\n" + repeated("1\n", kMaxRows + 1)); }), refused_,
              "line 10000002.*limit of 10000000 rows");
}

TEST_F(TableLimits, Cells) {
  const auto read = [] { return parse_table(repeated(repeated("1,", 99) + "1\n", kMaxCells / 100 + 1)); };
  EXPECT_EXIT(capped(1000, 20, read), refused_, "line 1000001.*limit of 100000000 cells");
}

TEST_F(TableLimits, LevelsAndClasses) {
  const auto levels = [](int count) { return learn_encoding(categories(1, count, 5000), {{"y"}, {}, {}, {"k0"}}); };
  EXPECT_EXIT(capped(20, 2, [&] { return levels(kMaxLevels); }), accepted_, "");
  EXPECT_EXIT(capped(20, 2, [&] { return levels(kMaxLevels + 1); }), refused_, "limit of 1000 levels");
  const auto classes = [](int count) { return learn_encoding(categories(1, count, 5000), {.target = {"k0"}}); };
  EXPECT_EXIT(capped(20, 2, [&] { return classes(kMaxClasses); }), accepted_, "");
  EXPECT_EXIT(capped(20, 2, [&] { return classes(kMaxClasses + 1); }), refused_, "limit of 200 classes");
}

TEST_F(TableLimits, EncodedInputs) {
  const auto learn = [](int columns, int rows) {
    return learn_encoding(categories(columns, kMaxLevels, rows), {{"y"}});
  };
  EXPECT_EXIT(capped(100, 5, [&] { return learn(101, 2000); }), refused_, "limit of 100000 columns");
  EXPECT_EXIT(capped(100, 5, [&] { return learn(1, 250'001); }), refused_, "250000000 cells");
  const auto predict = [&] {
    const Table table = categories(1, 2, 250'001);
    return encode_inputs(learn(1, 2000), table, all_rows(table));
  };
  EXPECT_EXIT(capped(100, 5, predict), refused_, "limit of 250000000 cells");
}

TEST_F(TableLimits, WeightsPopulationAndNesting) {
  const auto fitted = [](FitOptions options) {
    options.target = {"y"};
    options.threads = 1;
    return fit(categories(1, 50, 200), options);
  };
  const FitOptions crowd{.population = 2'000'000'000};
  const FitOptions deep{.method = Method::fixed, .layers = "4000,4000"};
  const FitOptions broad{.method = Method::fixed, .layers = "1000"};  // Too many only with this table's inputs.
  EXPECT_EXIT(capped(50, 2, [&] { return fitted(crowd); }), refused_, "--population.*1048576");
  EXPECT_EXIT(capped(50, 2, [&] { return fitted(deep); }), refused_, "4096");
  EXPECT_EXIT(capped(50, 2, [&] { return fitted(broad); }), refused_, "4096");
  const auto nested = [] {
    return Model::from_json(R"({"format": "evinet-model", "x": )" + repeated("[", 10'000'000));
  };
  EXPECT_EXIT(capped(100, 2, nested), refused_, "nested");
}

}  // namespace
}  // namespace evinet::testing
