#include "table/dates.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <string>

#include "base/words.hpp"
#include "table/numbers.hpp"

namespace evinet {
namespace {

constexpr std::size_t kLongestDate = 48;

/// A run of digits, or a month's name.
struct DateField {
  int value = 0;
  int digits = 0;  ///< 0 for a name.
};

/// Takes the parts of a date from the front of lower-case text.
struct DateScanner {
  std::string_view text;

  bool take(std::string_view word) {
    if (!text.starts_with(word)) return false;
    text.remove_prefix(word.size());
    return true;
  }
  std::string_view take_any(std::string_view characters) {
    const auto wanted = [&](char c) { return std::ranges::find(characters, c) != characters.end(); };
    const std::string_view run(text.begin(), std::ranges::find_if_not(text, wanted));
    text.remove_prefix(run.size());
    return run;
  }
  [[nodiscard]] bool at_digit() const { return !text.empty() && is_digit(text[0]); }
  DateField take_digits(int most) {
    DateField field;
    for (; field.digits < most && at_digit(); ++field.digits, text.remove_prefix(1)) {
      field.value = field.value * 10 + (text[0] - '0');
    }
    return field;
  }
  std::optional<DateField> take_field() {
    constexpr std::array<std::string_view, 12> kMonths = {"january",   "february", "march",    "april",
                                                          "may",       "june",     "july",     "august",
                                                          "september", "october",  "november", "december"};
    if (at_digit()) return take_digits(4);
    const std::string_view word = take_any("abcdefghijklmnopqrstuvwxyz");
    const auto* month = std::ranges::find_if(kMonths, [&](std::string_view name) { return name.starts_with(word); });
    if (word.size() < 3 || month == kMonths.end()) return std::nullopt;
    return DateField{.value = static_cast<int>(month - kMonths.begin()) + 1};
  }
};

/// Seconds in H:MM[:SS[.fraction]] [am|pm].
std::optional<double> take_clock(DateScanner& scanner) {
  DateField hours = scanner.take_digits(4);
  if (hours.digits == 0 || !scanner.take(":")) return std::nullopt;
  const DateField minutes = scanner.take_digits(2);
  if (minutes.digits != 2 || minutes.value > 59) return std::nullopt;
  double seconds = 0;
  if (scanner.take(":")) {
    const DateField whole = scanner.take_digits(2);
    if (whole.digits != 2 || whole.value > 60) return std::nullopt;
    seconds = whole.value;
    if (scanner.take(".") || scanner.take(",")) {
      for (double unit = 0.1; scanner.at_digit(); unit /= 10) seconds += unit * scanner.take_digits(1).value;
    }
  }
  scanner.take_any(" ");
  if (const bool afternoon = scanner.take("pm"); afternoon || scanner.take("am")) {
    if (hours.value > 12) return std::nullopt;
    hours.value = hours.value % 12 + (afternoon ? 12 : 0);
  }
  return hours.value * 3600.0 + minutes.value * 60.0 + seconds;
}

/// Seconds from midnight UTC in all that follows a date.
std::optional<double> take_time_and_zone(DateScanner& scanner) {
  if (scanner.text.empty()) return 0;
  if (scanner.take_any("t ,").empty()) return std::nullopt;
  auto seconds = take_clock(scanner);
  if (!seconds || *seconds > 86400) return std::nullopt;
  scanner.take_any(" ");
  if (!scanner.take("z") && !scanner.take("utc")) scanner.take("gmt");
  if (const bool east = scanner.take("+"); east || scanner.take("-")) {
    const DateField hours = scanner.take_digits(2);
    scanner.take(":");
    if (hours.digits == 0) return std::nullopt;
    *seconds -= (east ? 60.0 : -60.0) * (hours.value * 60 + scanner.take_digits(2).value);
  }
  return scanner.text.empty() ? seconds : std::nullopt;
}

std::optional<double> civil_days(DateField year, DateField month, DateField day) {
  if ((year.digits != 2 && year.digits != 4) || month.digits > 2 || day.digits == 0 || day.digits > 2) {
    return std::nullopt;
  }
  if (year.digits == 2) year.value += year.value < 69 ? 2000 : 1900;  // As POSIX has it.
  const std::chrono::year_month_day date{std::chrono::year(year.value), std::chrono::month(month.value),
                                         std::chrono::day(day.value)};
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count();
}

/// What a cell means in each of kDateOrders. A form that shows its own order means the same in all.
std::array<std::optional<double>, 3> date_readings(std::string_view cell) {
  if (cell.size() < 6 || cell.size() > kLongestDate || std::ranges::none_of(cell, is_digit)) return {};
  const std::string key = folded(cell);
  DateScanner scanner{key};
  const auto a = scanner.take_field();
  const std::string_view mark = scanner.take_any("-/., ");
  const auto b = scanner.take_field();
  if (!a || mark.empty() || !b) return {};
  const bool named = a->digits == 0 || b->digits == 0;
  if (!named && mark != "-" && mark != "/" && mark != "." && mark != ". ") return {};

  if (scanner.text.empty()) {  // A month: 2024-01 or Jan 2024.
    constexpr DateField kFirst{.value = 1, .digits = 1};
    std::optional<double> days;
    if (a->digits == 4 && b->digits != 1 && mark == "-") days = civil_days(*a, *b, kFirst);
    if (b->digits == 4 && (a->digits == 0 || (a->digits == 2 && mark == "/"))) days = civil_days(*b, *a, kFirst);
    return {days, days, days};
  }
  const std::string_view second_mark = scanner.take_any("-/., ");
  const auto c = scanner.take_field();
  const auto seconds = take_time_and_zone(scanner);
  if (!c || !seconds || second_mark.empty() || (!named && second_mark != mark)) return {};

  std::array readings = {civil_days(*c, *b, *a), civil_days(*c, *a, *b), civil_days(*a, *b, *c)};
  if (a->digits == 4) {
    readings.fill(readings[2]);
  } else if (named) {
    readings.fill(a->digits == 0 ? readings[1] : readings[0]);
  } else if (mark.starts_with('.') && c->digits != 4 && (a->digits != 2 || b->digits != 2)) {
    return {};  // 1.2.10 is a version.
  }
  for (auto& days : readings) {
    if (days) *days += *seconds / 86400;
  }
  return readings;
}

}  // namespace

std::string_view date_order_name(DateOrder order) {
  constexpr std::array<std::string_view, 4> kNames = {"unknown", "dmy", "mdy", "ymd"};
  return kNames[static_cast<int>(order)];
}

DateOrder date_order_named(std::string_view name) {
  const auto* const order = std::ranges::find(kDateOrders, name, date_order_name);
  return order == kDateOrders.end() ? DateOrder::unknown : *order;
}

std::optional<double> parse_date(std::string_view cell, DateOrder order) {
  const auto readings = date_readings(cell);
  if (order != DateOrder::unknown) return readings[std::ranges::find(kDateOrders, order) - kDateOrders.begin()];
  // No country writes the month first with points.
  if (readings[0] && cell.find_first_of("./-") == cell.find('.')) return readings[0];
  std::optional<double> days;
  for (const auto& reading : readings) {
    if (reading && days && *reading != *days) return std::nullopt;
    if (reading) days = reading;
  }
  return days;
}

bool is_date(std::string_view cell) {
  return std::ranges::any_of(date_readings(cell), [](const auto& days) { return days.has_value(); });
}

std::optional<double> parse_time(std::string_view cell) {
  if (cell.size() > kLongestDate || cell.find(':') == cell.npos) return std::nullopt;
  const std::string key = folded(cell);
  DateScanner scanner{key};
  const auto seconds = take_clock(scanner);
  return scanner.text.empty() ? seconds : std::nullopt;
}

}  // namespace evinet
