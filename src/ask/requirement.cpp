#include "ask/requirement.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <tuple>

#include "base/phrase.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "table/limits.hpp"
#include "table/numbers.hpp"

namespace evinet {
namespace {

/// It also bounds the depth of brackets.
constexpr std::size_t kMaxRequirementBytes = 2000;
/// What may follow a name, besides the end. The last is the first byte of ≤ and ≥.
constexpr std::string_view kAfterName = " \t+-*/()<>=^\xe2";

struct Linear {
  std::map<int, double> factors;
  double constant = 0;

  Linear& add(double times, const Linear& other) {
    for (const auto& [column, factor] : other.factors) factors[column] += times * factor;
    constant += times * other.constant;
    return *this;
  }
};

class RequirementParser {
 public:
  RequirementParser(const std::string& text, const Table& table) : text_(text), rest_(text), table_(table) {}

  std::vector<Requirement> parse() {
    using Sign = Requirement::Sign;
    struct Comparison {
      std::string_view text;
      double side;
      Sign sign;
    };
    constexpr auto kComparisons = std::to_array<Comparison>({{"<=", 1, Sign::at_most},
                                                             {"≤", 1, Sign::at_most},
                                                             {">=", -1, Sign::at_most},
                                                             {"≥", -1, Sign::at_most},
                                                             {"<", 1, Sign::below},
                                                             {">", -1, Sign::below},
                                                             {"==", 1, Sign::equal},
                                                             {"=", 1, Sign::equal}});
    if (text_.size() > kMaxRequirementBytes)
      refuse(phrase("is longer than the limit of {} bytes", kMaxRequirementBytes));
    std::vector<Requirement> all;
    for (Linear left = sum(); all.empty() || !trimmed(rest_).empty();) {
      const auto* found = std::ranges::find_if(kComparisons, [&](const Comparison& own) { return takes(own.text); });
      if (found == kComparisons.end()) refuse(trimmed(rest_).empty() ? phrase("compares nothing") : unexpected());
      const Linear right = sum();
      Linear excess = Linear().add(found->side, left).add(-found->side, right);
      std::erase_if(excess.factors, [](const auto& term) { return term.second == 0; });
      if (excess.factors.empty()) refuse(phrase("depends on no column"));
      double size = std::fabs(excess.constant);
      for (const auto& [column, factor] : excess.factors) size += std::fabs(factor);
      if (!(size < kMaxMagnitude)) refuse(phrase("holds a number that is not finite"));
      all.push_back({std::move(excess.factors), -excess.constant, found->sign});
      left = right;
    }
    return all;
  }

 private:
  [[noreturn]] void refuse(const Phrase& cause) const {
    throw InputError(phrase("{require} {} {}.", in_quotes(text_), cause),
                     phrase("Write a sum of columns, each times a number, as in \"2*a + b <= 120\"."));
  }
  [[nodiscard]] Phrase unexpected() const {
    return trimmed(rest_).empty() ? phrase("ends too soon")
                                  : phrase("cannot be read from {} on", in_quotes(trimmed(rest_)));
  }

  bool takes(std::string_view word) {
    rest_ = trimmed(rest_);
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  Linear sum() {
    for (Linear total = product();;) {
      const bool plus = takes("+");
      if (!plus && !takes("-")) return total;
      total.add(plus ? 1 : -1, product());
    }
  }

  Linear product() {
    for (Linear left = factor();;) {
      const bool times = takes("*");
      if (!times && !takes("/")) return left;
      Linear right = factor();
      if (times && left.factors.empty()) std::swap(left, right);
      if (!right.factors.empty()) refuse(phrase("is not linear"));
      left = Linear().add(times ? right.constant : 1 / right.constant, left);
    }
  }

  /// The longest name of a column that comes next. What could be a number is none.
  std::optional<Linear> name() {
    rest_ = trimmed(rest_);
    for (std::size_t end = rest_.size(); end > 0; --end) {
      if (end < rest_.size() && kAfterName.find(rest_[end]) == std::string_view::npos) continue;
      const std::optional<int> column = table_.find(rest_.substr(0, end));
      if (!column || is_number(trimmed(rest_.substr(0, end)))) continue;
      rest_.remove_prefix(end);
      return Linear{{{*column, 1}}};
    }
    return std::nullopt;
  }

  Linear factor() {
    if (const std::optional<Linear> column = name()) return *column;
    if (takes("-")) return Linear().add(-1, factor());
    if (takes("+")) return factor();
    if (takes("(")) {
      Linear inner = sum();
      if (!takes(")")) refuse(unexpected());
      return inner;
    }
    double number = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
    if (error != std::errc() || !std::isfinite(number)) {
      const std::string_view word = trimmed(rest_.substr(0, rest_.find_first_of(kAfterName.substr(1))));
      if (!word.empty()) std::ignore = table_.column(word);
      refuse(unexpected());
    }
    rest_.remove_prefix(end - rest_.data());
    if (rest_.starts_with('%') && takes("%")) number /= 100;
    return Linear().add(number, name().value_or(Linear{{}, 1}));
  }

  const std::string& text_;
  std::string_view rest_;
  const Table& table_;
};

}  // namespace

std::vector<Requirement> parse_requirements(const std::string& text, const Table& table) {
  return RequirementParser(text, table).parse();
}

}  // namespace evinet
