#include <bit>

#include "table/encoding.hpp"
#include "table/table_data.hpp"

namespace evinet {
namespace {

/// 64-bit FNV-1a.
class ContentHasher {
 public:
  void add(std::uint64_t word) {
    for (int shift = 0; shift < 64; shift += 8) add_byte(word >> shift & 0xFF);
  }
  void add(std::string_view text) {
    add(text.size());
    for (const unsigned char byte : text) add_byte(byte);
  }
  [[nodiscard]] std::uint64_t hash() const { return hash_; }

 private:
  void add_byte(std::uint64_t byte) { hash_ = (hash_ ^ byte) * 0x100000001B3; }

  std::uint64_t hash_ = 0xCBF29CE484222325;
};

}  // namespace

std::uint64_t content_hash(const Table& table) {
  ContentHasher hasher;
  hasher.add(table.rows());
  for (const Column& column : table.data().columns) {
    hasher.add(column.name);
    hasher.add(static_cast<std::uint64_t>(column.kind));
    for (int row = 0; row < table.rows(); ++row) {
      const double value = column.values.empty() ? kUnread : column.values[row];
      if (std::isinf(value) && column.cells.size() > 0) {
        hasher.add(column.lacks_level(column.cells[row]) ? "" : column.cells[row]);
      } else {
        hasher.add(std::isnan(value) ? ~std::uint64_t{0} : std::bit_cast<std::uint64_t>(value));
      }
    }
  }
  return hasher.hash();
}

}  // namespace evinet
