#include "prepare/guide.hpp"

#include "run/fitted.hpp"
#include "run/group_fit.hpp"

namespace evinet {
namespace {

// Tuned on hard inputs.
/// Sites are far apart if their mean squared distance is this share of that of the new ones from their guides.
constexpr double kFarSites = 0.15;
/// Ratios are if they change what a typical group is worth by this factor.
constexpr double kFarWorth = 2;

bool ratios_differ(const TrainingSet& set, double before, double after) {
  const double size = 1.0 * set.rows() / group_count(set.data);
  return std::fabs(std::log((1 + after * size) / (1 + before * size))) > std::log(kFarWorth);
}

std::vector<Site> sites_of(const TrainingSet& all, int fitted_rows, const Member& member, const MemberRows& at, int k) {
  const NumericTargets& numbers = *all.numbers;
  const Law law = numbers.laws[k];
  // Beyond the rows that it was fitted on, a network may say anything.
  const auto [lowest, highest] = std::ranges::minmax(at.outputs.column(k).first(fitted_rows));
  std::vector<Site> sites;
  sites.reserve(all.rows());
  for (int row = 0; row < all.rows(); ++row) {
    const Observation observed = numbers.observed.at(row, k);
    const OutputScale& scale = member.scales[k];
    const double guide = bent(scale.knee, scale.offset + scale.scale * clamped(at.outputs(row, k), lowest, highest));
    sites.push_back(site_at(law, guide, member_component({}, member, law, at, row, k, observed), observed,
                            numbers.observed.censors(k)));
  }
  temper_tails(law, sites);
  for (Site& site : sites) site = unbent(member.scales[k].knee, site);
  return sites;
}

}  // namespace

bool follow(const Search& search, const SharedCandidate& best, TrainingRows& rows, bool unless_near) {
  if (!search.set.is_guided() || search.run.stopped()) return false;
  TrainingRows next = rows;
  bool moved = false;
  if (!search.set.numbers) {
    const Member member{.network = best->network()};
    next.group_ratios = {fit_class_groups(search.run, search.set, {&member, 1}).ratio};
    moved = ratios_differ(search.set, rows.group_ratios.front(), next.group_ratios.front());
  } else {
    std::vector<MemberCandidate> fitted = fit_members(search, {&best, 1}, {.rounds = kGuidedRounds + 1});
    if (fitted.empty()) return false;
    Member& member = fitted.front().member;
    const TrainingSet all = rows.encoded();
    MemberRows at = member_rows(search.run, all, member);
    if (rows.groups) extend_groups(all, member, at);
    for (int k = 0; k < all.outputs(); ++k) {
      std::vector<Site> sites = sites_of(all, search.set.rows(), member, at, k);
      if (rows.groups) {
        // Exact sites keep the precisions of their known errors, and so have a typical one of 1 at unit noise.
        const double precision =
            rows.sites[k] ? typical_precision(sites) * square(member.scales[k].scale) : 1 / at.noise(0, k);
        next.group_ratios[k] = std::min(member.groups[k].variance * precision, kLargestGroupRatio);
        moved = moved || ratios_differ(search.set, rows.group_ratios[k], next.group_ratios[k]);
      }
      if (!rows.sites[k]) continue;
      double distance = 0;
      double scatter = 0;
      for (int place = 0; place < search.set.rows(); ++place) {
        const Site& site = sites[place];
        distance += site.precision * square(site.value - (*rows.sites[k])[rows.rows[place]].value);
        scatter += site.precision * square(site.value - site.guide);
      }
      moved = moved || distance > kFarSites * scatter;
      next.set_sites(k, std::move(sites));
    }
  }
  if (moved || !unless_near) rows = std::move(next);
  return moved;
}

}  // namespace evinet
