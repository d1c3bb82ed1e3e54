#pragma once
#include <string>
#include <string_view>

#include "evinet/summary.hpp"
#include "table/encoding.hpp"

// What summaries, reports and exports all say about a model.
namespace evinet {

/// Of a member's numeric output: its target's name, or "component 1".
[[nodiscard]] std::string output_name(const Encoding& encoding, int output);

/// "3 networks, 8 samples of a wide network and 1 kernel member". `members` counts all kinds, and the samples as one.
[[nodiscard]] std::string members_phrase(int members, int kernel_members, int samples);

/// "3 networks and 1 kernel member; 40 weights in all; 1 local term".
[[nodiscard]] std::string committee_phrase(const Summary& summary);

/// Two sentences on separate lines: that `holder` has training rows in it, and how to avoid that. Empty for no rows.
[[nodiscard]] std::string stored_rows_notice(std::string_view holder, int rows);

}  // namespace evinet
