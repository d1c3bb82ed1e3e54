#include <bit>

#include "base/bytes.hpp"
#include "table/encoding.hpp"
#include "table/table_data.hpp"

namespace evinet {

std::uint64_t content_hash(const Table& table) {
  std::uint64_t hash = 0xCBF29CE484222325;  // 64-bit FNV-1a.
  const auto add_bytes = [&](std::string_view bytes) {
    for (const unsigned char byte : bytes) hash = (hash ^ byte) * 0x100000001B3;
  };
  const auto add_word = [&](std::uint64_t word) { add_bytes(bytes_of(&word)); };
  const auto add_text = [&](std::string_view text) {
    add_word(text.size());
    add_bytes(text);
  };
  add_word(table.rows());
  for (const Column& column : table.data().columns) {
    add_text(column.name);
    add_word(static_cast<std::uint64_t>(column.kind));
    for (int row = 0; row < table.rows(); ++row) {
      const double value = column.values.empty() ? kUnread : column.values[row];
      if (std::isinf(value) && column.cells.size() > 0) {
        add_text(column.lacks_level(column.cells[row]) ? "" : column.cells[row]);
      } else {
        add_word(std::isnan(value) ? ~std::uint64_t{0} : std::bit_cast<std::uint64_t>(value));
      }
    }
  }
  return hash;
}

}  // namespace evinet
