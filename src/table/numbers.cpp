#include "table/numbers.hpp"

#include <algorithm>
#include <span>
#include <string>

#include "base/parse.hpp"
#include "base/words.hpp"

namespace evinet {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kLongestNumber = 64;  // With marks and signs. Plain numbers may be longer.
constexpr auto kDigits = "0123456789"sv;

bool strip_prefix(std::string_view& text, std::string_view prefix) {
  if (prefix.empty() || !text.starts_with(prefix)) return false;
  text = trimmed(text.substr(prefix.size()));
  return true;
}

bool strip_suffix(std::string_view& text, std::string_view suffix) {
  if (suffix.empty() || !text.ends_with(suffix)) return false;
  text = trimmed(text.substr(0, text.size() - suffix.size()));
  return true;
}

bool strip_minus(std::string_view& text) {
  if (text.starts_with('(') && text.ends_with(')')) return strip_prefix(text, "(") && strip_suffix(text, ")");
  return strip_prefix(text, "-") || strip_prefix(text, "\u2212") || strip_prefix(text, "\u2013") ||
         strip_suffix(text, "-");
}

/// A quick way to turn down most words, dates and times.
bool may_be_number(std::string_view cell) {
  if (cell.empty() || (cell[0] >= 'A' && cell[0] <= 'z')) return false;
  for (std::size_t at = 1; at + 1 < cell.size(); ++at) {
    if ((cell[at] == '-' || cell[at] == '/' || cell[at] == ':') && is_digit(cell[at - 1]) && is_digit(cell[at + 1]))
      return false;
  }
  return true;
}

bool is_one_of(std::string_view cell, std::span<const std::string_view> words) {
  const auto same = [](char typed, char small) {
    return (typed >= 'A' && typed <= 'Z' ? typed - 'A' + 'a' : typed) == small;
  };
  return std::ranges::any_of(
      words, [&](std::string_view word) { return word.size() == cell.size() && std::ranges::equal(cell, word, same); });
}

/// Or a lowered one. Folding makes plain digits of them, and so 102 of 10².
bool has_raised_digit(std::string_view cell) {
  for (std::size_t at = 0; at < cell.size(); ++at) {
    const std::string_view rest = cell.substr(at);
    if ((rest >= "⁰" && rest < "₊") || rest.starts_with("¹") || rest.starts_with("²") || rest.starts_with("³"))
      return true;
  }
  return false;
}

/// Moves the whole part of an unsigned number from `text` to `digits`. False if its thousands marks are misplaced.
bool take_whole_part(std::string_view& text, char thousands, std::string& digits) {
  const auto take_group = [&] {
    const std::size_t size = std::min(text.find_first_not_of(kDigits), text.size());
    digits += text.substr(0, size);
    text.remove_prefix(size);
    return size;
  };
  const bool leading_zero = text.starts_with('0');
  std::size_t group = take_group();
  for (const std::string_view mark : {std::string_view(&thousands, 1), " "sv, "'"sv, "\u2019"sv}) {
    if (!text.starts_with(mark)) continue;
    if (group == 0 || group > 3 || leading_zero) return false;
    while (text.starts_with(mark)) {
      text.remove_prefix(mark.size());
      group = take_group();
      if (group != 3 && (group != 2 || mark != ",")) return false;  // India writes 12,34,567.
    }
    return group == 3;
  }
  return true;
}

}  // namespace

std::optional<double> parse_number(std::string_view cell, Decimal decimal) {
  if (!may_be_number(cell)) return std::nullopt;
  if (decimal == Decimal::unknown) {
    const auto point = parse_number(cell, Decimal::point);
    const auto comma = parse_number(cell, Decimal::comma);
    if (point && comma && *point != *comma) return std::nullopt;
    return point ? point : comma;
  }
  if (decimal == Decimal::point) {
    if (const auto plain = parse_exactly<double>(cell)) return plain;
  }
  if (cell.size() > kLongestNumber) return std::nullopt;

  const std::string key = folded(cell);  // Full-width digits and narrow spaces become plain ones.
  if (has_raised_digit(cell)) return std::nullopt;
  std::string_view text = key;
  bool negative = strip_minus(text);
  if (!negative) strip_prefix(text, "+");
  const bool percent = strip_suffix(text, "%");
  const std::string_view currency = currency_sign(text);
  if ((strip_prefix(text, currency) || strip_suffix(text, currency)) && !negative) negative = strip_minus(text);

  const char mark = decimal == Decimal::point ? '.' : ',';
  std::string plain = negative ? "-" : "";
  if (!take_whole_part(text, mark == '.' ? ',' : '.', plain)) return std::nullopt;
  if (text.starts_with(mark)) {
    plain += '.';
    text.remove_prefix(1);
  } else if (!text.empty() && !text.starts_with('e')) {
    return std::nullopt;
  }
  plain += text;
  const std::size_t fortran = std::min(plain.find("d+"), plain.find("d-"));  // 1.5D+03
  if (fortran != std::string::npos) plain[fortran] = 'e';
  if (percent) plain += "e-2";
  return parse_exactly<double>(plain);
}

bool is_number(std::string_view cell) {
  return may_be_number(cell) && (parse_number(cell, Decimal::point) || parse_number(cell, Decimal::comma));
}

std::string_view currency_sign(std::string_view cell) {
  for (const std::string_view sign : {"$"sv, "€"sv, "£"sv, "¥"sv, "₹"sv}) {
    if (cell.find(sign) != std::string_view::npos) return sign;
  }
  return {};
}

bool is_missing(std::string_view cell) {
  return cell.empty() || cell == kMissingInCapitals || is_one_of(cell, kMissingWords);
}

bool is_missing_value(std::string_view cell) { return is_missing(cell) || is_one_of(cell, kMissingValueWords); }

}  // namespace evinet
