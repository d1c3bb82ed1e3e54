#include "table/workbook/cell_text.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <optional>

namespace evinet {
namespace {

using FormatKind = NumberFormat::Kind;

constexpr std::int64_t kDayInMilliseconds = 86'400'000;

std::string clock_text(std::int64_t milliseconds) {
  const std::int64_t seconds = milliseconds / 1000;
  const std::string text = fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  return milliseconds % 1000 == 0 ? text : fmt::format("{}.{:03}", text, milliseconds % 1000);
}

std::string date_text(std::int64_t days, bool from_1904) {
  using namespace std::chrono;
  // Excel counts a 29 February 1900, its day 60, though there was none.
  if (!from_1904 && days > 0 && days < 60) ++days;
  const year_month_day date = sys_days(from_1904 ? 1904y / 1 / 1 : 1899y / 12 / 30) + std::chrono::days(days);
  return fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                     static_cast<unsigned>(date.day()));
}

/// The character that an escape at the start of `stored` stands for.
std::optional<int> escaped_character(std::string_view stored) {
  if (stored.size() < 7 || !stored.starts_with("_x") || stored[6] != '_') return std::nullopt;
  int point = 0;
  const bool whole = std::from_chars(&stored[2], &stored[6], point, 16).ptr == &stored[6];
  return whole && point > 0 && utf8proc_codepoint_valid(point) ? std::optional(point) : std::nullopt;
}

}  // namespace

NumberFormat built_in_format(int id) {
  // ECMA-376, part 1, 18.8.30. Those from 27 on, but for 45 to 47, are East Asian and Thai.
  const auto within = [id](int first, int last) { return id >= first && id <= last; };
  if (id == 46 || id == 79) return {FormatKind::duration};
  if (within(18, 21) || within(32, 33) || within(45, 47) || within(75, 76) || id == 78 || id == 80) {
    return {FormatKind::time_of_day};
  }
  return {within(14, 22) || within(27, 36) || within(50, 58) || within(71, 81) ? FormatKind::date : FormatKind::number};
}

NumberFormat coded_format(std::string_view code) {
  constexpr std::size_t kLongestCode = 64;
  if (code.size() <= kLongestCode && code.find_first_not_of('0') == std::string_view::npos) {
    return {.least_digits = static_cast<std::uint8_t>(code.size())};
  }
  std::string marks;  // Those of the first section, without its literal text, colours and conditions.
  for (std::size_t at = 0; at < code.size() && code[at] != ';'; ++at) {
    if (code[at] == '"' || code[at] == '[') {
      const std::size_t end = std::min(code.find(code[at] == '"' ? '"' : ']', at + 1), code.size());
      const bool elapsed = code[at] == '[' && end > at + 1 && code.find_first_not_of("hmsHMS", at + 1) == end;
      if (elapsed) return {FormatKind::duration};
      at = end;
    } else if (code[at] == '\\' || code[at] == '_' || code[at] == '*') {
      ++at;
    } else {
      marks += code[at];
    }
  }
  const auto has = [&](const char* letters) { return marks.find_first_of(letters) != std::string::npos; };
  // A digit's place, other than for fractions of a second, makes any letters a unit: 0.0 mm.
  if (marks.find_first_of("0#?") < marks.find_first_of("ydhmsYDHMS")) return {};
  if (has("ydYD")) return {FormatKind::date};
  if (has("hsHS")) return {FormatKind::time_of_day};
  return {has("mM") ? FormatKind::date : FormatKind::number};
}

std::string number_text(double value, NumberFormat format, bool from_1904) {
  constexpr double kFirstDay = -693'593;  // Of year 1.
  constexpr double kLastDay = 2'958'466;  // Of year 9999.
  if (format.kind == FormatKind::number || value < kFirstDay || value > kLastDay) {
    std::string text = fmt::to_string(value);
    if (text.size() < format.least_digits && text.find_first_not_of("0123456789") == std::string::npos) {
      text.insert(0, format.least_digits - text.size(), '0');
    }
    return text;
  }
  const std::int64_t total = std::llround(value * kDayInMilliseconds);
  if (format.kind == FormatKind::duration) return (total < 0 ? "-" : "") + clock_text(std::abs(total));
  const std::int64_t clock = (total % kDayInMilliseconds + kDayInMilliseconds) % kDayInMilliseconds;
  const std::int64_t days = (total - clock) / kDayInMilliseconds;
  if (format.kind == FormatKind::time_of_day || (days == 0 && !from_1904)) return clock_text(clock);
  return date_text(days, from_1904) + (clock == 0 ? "" : " " + clock_text(clock));
}

void append_stored_text(std::string_view stored, std::string& text) {
  for (bool after_return = false; !stored.empty();) {
    const std::optional<int> escaped = escaped_character(stored);
    const int point = escaped.value_or(static_cast<unsigned char>(stored.front()));
    if (point == '\r' || point == '\n') {
      if (point == '\r' || !after_return) text += '\n';
    } else if (escaped) {
      std::array<utf8proc_uint8_t, 4> bytes{};
      text.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(point, bytes.data()));
    } else {
      text += stored.front();
    }
    after_return = point == '\r';
    stored.remove_prefix(escaped ? 7 : 1);
  }
}

}  // namespace evinet
