#pragma once
#include <iconv.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace evinet {

/// Fills a buffer with the next bytes and says how many. Only the end leaves room in it.
using ByteSource = std::function<std::size_t(std::span<char>)>;

/// "mixes.csv, line 14", to start a message.
[[nodiscard]] std::string line_place(std::string_view source, std::int64_t line);

// Each throws InputError if so many are past their limit.
void check_table_bytes(std::string_view source, std::uint64_t bytes);
void check_unpacked_bytes(std::string_view source, std::uint64_t bytes);
void check_table_lines(std::string_view source, std::int64_t lines);
void check_line_bytes(std::string_view source, std::int64_t line, std::size_t bytes);

/// Turns bytes into lines of UTF-8, a piece at a time.
class LineReader {
 public:
  LineReader(ByteSource bytes, std::string encoding, std::string source);
  ~LineReader();
  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;

  /// The next line without its end, valid until the next call. Throws InputError at a bad byte or a limit.
  [[nodiscard]] std::optional<std::string_view> next();
  /// The number of the line last returned, from 1.
  [[nodiscard]] std::int64_t line() const { return line_; }

 private:
  bool decode_more();
  [[noreturn]] void refuse_bytes() const;

  ByteSource bytes_;
  std::string encoding_;
  std::string source_;
  iconv_t converter_;
  std::string undecoded_;
  std::string text_;
  std::size_t start_ = 0;  ///< Of the next line in text_.
  std::uint64_t decoded_bytes_ = 0;
  std::int64_t line_ = 0;
  bool after_return_ = false;
  bool bad_byte_ = false;  ///< It follows text_.
};

}  // namespace evinet
