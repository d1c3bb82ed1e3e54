#pragma once
#include <span>
#include <vector>

#include "family/committee.hpp"
#include "table/encoding.hpp"

namespace evinet {

/// Each feature's relevance, with that of a category divided among its levels by their variance.
[[nodiscard]] std::vector<double> feature_worth(const Encoding& encoding, std::span<const double> relevance);

/// Networks read the first few features. So that taught ones can read some that screening dropped, this sorts those
/// past the first `searched` by their worth, in all three arguments alike.
void sort_dropped_features(int searched, Encoding& encoding, Committee& committee, std::vector<double>& relevance);

}  // namespace evinet
