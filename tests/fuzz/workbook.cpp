// The input is a workbook's XML parts between form feeds, since changed bytes would never pass an archive's checksums.
// They are either refused with an InputError, or give rows in the sheet's order whose cells are text.
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "evinet/table.hpp"
#include "fuzz/insist.hpp"
#include "table/archives.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace evinet;
  testing::WorkbookParts parts;
  std::string_view rest(data, size);
  for (std::string* part : {&parts.sheet, &parts.strings, &parts.styles, &parts.workbook, &parts.relations}) {
    if (rest.empty()) break;
    *part = rest.substr(0, rest.find('\f'));
    rest.remove_prefix(std::min(part->size() + 1, rest.size()));
  }
  ReadOptions options;
  if (size % 4 == 0) options = {.decimal = ",", .skip = 1, .sheet = "s"};
  try {
    const Table table = parse_table(parts.bytes(), options);
    insist(table.rows() > 0);
    for (int row = 0; row < table.rows(); ++row) {
      insist(row == 0 || table.line(row) > table.line(row - 1));
      for (int column = 0; column < table.columns(); ++column) insist(is_utf8(table.text(row, column)));
    }
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
