#pragma once
#include <map>
#include <string>
#include <vector>

#include "evinet/table.hpp"

namespace evinet {

/// The sum of a table's columns, each times its factor, is at most `limit`, or equals it.
struct Requirement {
  enum class Sign : std::uint8_t { at_most, below, equal };

  std::map<int, double> factors;  ///< None is zero, and there is at least one.
  double limit = 0;
  Sign sign = Sign::at_most;
};

/// One for each comparison in a text such as "2*a + b <= 120" or "10 < a < 2*(b - 1)". A column's name may hold spaces
/// and signs. Throws InputError if the text is not linear, or names no column of the table.
[[nodiscard]] std::vector<Requirement> parse_requirements(const std::string& text, const Table& table);

}  // namespace evinet
