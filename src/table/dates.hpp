#pragma once
#include <array>
#include <optional>
#include <string_view>

#include "table/encoding.hpp"

namespace evinet {

inline constexpr std::array kDateOrders = {DateOrder::dmy, DateOrder::mdy, DateOrder::ymd};

/// "dmy", "mdy", "ymd" or "unknown".
[[nodiscard]] std::string_view date_order_name(DateOrder order);
/// Unknown for any other name.
[[nodiscard]] DateOrder date_order_named(std::string_view name);

/// Days since 1970-01-01 00:00 UTC of a date with an optional time and zone: 2024-01-05T10:30Z, 5.1.2024, 1/5/24 3:00
/// PM, 5 Jan 2024, 2024-01. Without a zone it counts as UTC. With an unknown order, nothing if the cell could mean
/// two dates.
[[nodiscard]] std::optional<double> parse_date(std::string_view cell, DateOrder order);

/// Whether it is a date in any order.
[[nodiscard]] bool is_date(std::string_view cell);

/// Seconds in a time of day or a duration: 10:30, 3:00 PM, 100:00:01.5.
[[nodiscard]] std::optional<double> parse_time(std::string_view cell);

}  // namespace evinet
