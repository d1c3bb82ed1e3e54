#pragma once
#include <optional>
#include <vector>

#include "family/packing.hpp"

namespace evinet {

/// The best network of one size.
struct FrontNetwork {
  Committee packed;
  std::optional<LeaveOneOut> leave_one_out;
  std::vector<double> relevance;  ///< As in ModelData.

  [[nodiscard]] const Member& member() const { return packed.members.front(); }
};

struct ModelData;

/// ModelData::front, or if that is empty the best network.
[[nodiscard]] std::vector<FrontNetwork> front_of(const ModelData& model);

}  // namespace evinet
