#include "family/packing.hpp"

namespace evinet {
namespace {

/// Where each entry that is not a held weight's lies in a whole posterior.
std::vector<std::size_t> free_entries(const Network& network) {
  std::vector<std::size_t> entries;
  for (int row = 0; row < network.weights.size(); ++row) {
    for (int col = 0; col <= row && !network.held(row); ++col) {
      if (!network.held(col)) entries.push_back(packed_index(row, col));
    }
  }
  return entries;
}

}  // namespace

Committee packed(Committee alone) {
  Member& member = alone.members.front();
  if (member.posterior.empty()) return alone;
  std::vector<double> kept;
  std::ranges::transform(free_entries(member.network), std::back_inserter(kept),
                         [&](std::size_t entry) { return member.posterior[entry]; });
  member.posterior = std::move(kept);
  return alone;
}

std::optional<Committee> unpacked(Committee packed) {
  Member& member = packed.members.front();
  if (member.posterior.empty()) return packed;
  const std::vector<std::size_t> entries = free_entries(member.network);
  if (entries.size() != member.posterior.size()) return std::nullopt;
  std::vector<double> whole(packed_index(member.network.topology.weight_count(), 0));
  for (std::size_t at = 0; at < entries.size(); ++at) whole[entries[at]] = member.posterior[at];
  member.posterior = std::move(whole);
  return packed;
}

}  // namespace evinet
