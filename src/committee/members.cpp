#include "committee/members.hpp"

#include <algorithm>

#include "run/group_fit.hpp"

namespace evinet {

int finishing_batch(const Run& run) {
  // Not tuned: a bound on time or memory.
  constexpr int kFewest = 8;
  return std::max(kFewest, run.threads());
}

std::vector<MemberCandidate> finish_members(const Search& search, std::span<const SharedCandidate> networks,
                                            const NoiseRules& rules, bool essential) {
  const int batch = finishing_batch(search.run);
  const auto count = static_cast<double>(networks.size());
  std::vector<MemberCandidate> candidates;
  for (int first = 0; first < networks.size() && (first == 0 || !search.run.stopped()); first += batch) {
    search.run.advance(first / count, std::min(1.0, (first + batch) / count));
    const auto some = networks.subspan(first, std::min<std::size_t>(batch, networks.size() - first));
    std::ranges::move(fit_members(search, some, rules, essential), std::back_inserter(candidates));
  }
  return candidates;
}

void add_group_levels(Run& run, const TrainingSet& all, int fitted_rows, Committee& committee) {
  if (!all.data.groups) return;
  if (!all.numbers) {
    committee.groups = fit_class_groups(run, all, committee.members).logits;
    for (GroupLogits& own : committee.groups) own = {by_level(all, own.gains, 1), by_level(all, own.effects, 0)};
    return;
  }
  for (Member& member : committee.members) {
    if (fitted_rows < all.rows() && !all.group_of_level->empty()) {
      MemberRows at = member_rows(run, all, member, committee.rows);
      extend_groups(all, member, at);
    }
    for (GroupTerms& own : member.groups) {
      own = {own.variance, by_level(all, own.effects, 0), by_level(all, own.overlaps, 0),
             by_level(all, own.doubts, own.variance)};
    }
  }
}

}  // namespace evinet
