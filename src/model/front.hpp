#pragma once
#include <optional>
#include <vector>

#include "family/committee.hpp"

namespace evinet {

/// The best network of one size.
struct FrontNetwork {
  /// One member. Its posterior has no rows or columns for held weights, which may be most of them.
  Committee packed;
  std::optional<LeaveOneOut> leave_one_out;
  std::vector<double> relevance;  ///< As in ModelData.

  [[nodiscard]] const Member& member() const { return packed.members.front(); }
};

[[nodiscard]] Committee packed(Committee alone);
/// Nothing if the posterior does not fit the network.
[[nodiscard]] std::optional<Committee> unpacked(Committee packed);

struct ModelData;

/// ModelData::front, or if that is empty the best network.
[[nodiscard]] std::vector<FrontNetwork> front_of(const ModelData& model);

}  // namespace evinet
