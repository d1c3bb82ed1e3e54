#include "table/lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>
#include <utility>

#include "base/phrase.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "table/limits.hpp"

namespace evinet {
namespace {

/// iconv's name for an encoding. It lacks a few of Python's, which are the ones that many users know.
std::string iconv_name(const std::string& encoding) {
  static const std::map<std::string, std::string> names = {
      {"latin-1", "LATIN1"}, {"latin-2", "LATIN2"},     {"utf-8", "UTF-8"},        {"utf-8-sig", "UTF-8"},
      {"utf-16", "UTF-16"},  {"utf-16-le", "UTF-16LE"}, {"utf-16-be", "UTF-16BE"}, {"mac-roman", "MACINTOSH"}};
  std::string spelling = folded(encoding);
  std::ranges::replace(spelling, '_', '-');
  return names.contains(spelling) ? names.at(spelling) : encoding;
}

}  // namespace

std::string line_place(std::string_view source, std::int64_t line) { return fmt::format("{}, line {}", source, line); }

void check_table_bytes(std::string_view source, std::uint64_t bytes) {
  if (bytes <= kMaxTableBytes) return;
  throw InputError(phrase("{} is larger than the limit of {} bytes.", source, kMaxTableBytes),
                   phrase("Take a sample of its rows, or split it."));
}

void check_unpacked_bytes(std::string_view source, std::uint64_t bytes) {
  if (bytes <= kMaxUnpackedBytes) return;
  throw InputError(phrase("{} unpacks to more than the limit of {} bytes.", source, kMaxUnpackedBytes),
                   phrase("Give the table as plain CSV, or split it."));
}

void check_table_lines(std::string_view source, std::int64_t lines) {
  if (lines <= kMaxLines) return;
  throw InputError(phrase("{} has more than the limit of {} lines.", source, kMaxLines),
                   phrase("Delete its empty lines, or split it."));
}

void check_line_bytes(std::string_view source, std::int64_t line, std::size_t bytes) {
  if (bytes <= kMaxLineBytes) return;
  throw InputError(line_place(source, line), phrase("the line is longer than the limit of {} bytes.", kMaxLineBytes),
                   phrase("Is this a table of text?"));
}

LineReader::LineReader(ByteSource bytes, std::string encoding, std::string source)
    : bytes_(std::move(bytes)),
      encoding_(std::move(encoding)),
      source_(std::move(source)),
      converter_(iconv_open("UTF-8", iconv_name(encoding_).c_str())) {
  if (reinterpret_cast<std::intptr_t>(converter_) == -1) {
    throw InputError(phrase("{encoding} {} is not known.", in_quotes(encoding_)),
                     phrase("Try UTF-8, UTF-16 or windows-1252; `iconv -l` lists all."));
  }
}

LineReader::~LineReader() { iconv_close(converter_); }

void LineReader::refuse_bytes() const {
  throw InputError(line_place(source_, line_ + 1), phrase("these bytes are not {} text.", printable(encoding_)),
                   phrase("Name the file's encoding, as in {encoding} windows-1252 or {encoding} UTF-16. If it is not "
                          "text at all, save the table as CSV or .xlsx."));
}

bool LineReader::decode_more() {
  constexpr std::size_t kPiece = 1 << 15;
  if (bad_byte_) refuse_bytes();
  const std::size_t left_over = undecoded_.size();
  undecoded_.resize(left_over + kPiece);
  const std::size_t got = bytes_(std::span(undecoded_).subspan(left_over));
  undecoded_.resize(left_over + got);

  text_.erase(0, std::exchange(start_, 0));
  const std::size_t kept = text_.size();
  char* in = undecoded_.data();
  std::size_t in_left = undecoded_.size();
  std::size_t out_left = 4 * in_left + 16;
  text_.resize(kept + out_left);
  char* out = text_.data() + kept;
  // At the end, a null input asks for the letter that some encodings hold back in case an accent follows.
  const bool failed =
      iconv(converter_, in_left > 0 ? &in : nullptr, &in_left, &out, &out_left) == static_cast<std::size_t>(-1);
  bad_byte_ = failed && (errno == EILSEQ || (errno == EINVAL && got == 0));
  undecoded_.erase(0, undecoded_.size() - in_left);
  text_.resize(text_.size() - out_left);
  decoded_bytes_ += text_.size() - kept;
  check_table_bytes(source_, decoded_bytes_);
  return got > 0 || failed || text_.size() > kept;
}

std::optional<std::string_view> LineReader::next() {
  std::size_t length = 0;
  while (true) {
    if (after_return_ && start_ < text_.size()) {
      after_return_ = false;
      if (text_[start_] == '\n') ++start_;
    }
    length += std::strcspn(text_.c_str() + start_ + length, "\r\n");
    check_line_bytes(source_, line_ + 1, length);
    if (start_ + length < text_.size() || !decode_more()) break;
  }
  std::string_view line(text_.data() + start_, length);
  start_ += length;
  if (start_ < text_.size()) {
    if (text_[start_] == '\0') refuse_bytes();
    after_return_ = text_[start_++] == '\r';
  } else if (length == 0) {
    return std::nullopt;
  }
  constexpr std::string_view kByteOrderMark = "\uFEFF";
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  check_table_lines(source_, ++line_);
  return line;
}

}  // namespace evinet
