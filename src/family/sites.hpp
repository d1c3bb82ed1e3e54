#pragma once
#include "family/distribution.hpp"
#include "family/knee.hpp"

// Back ends fit numbers by weighted least squares alone. Any other likelihood is stood in for by a site: the Gaussian
// in eta that has its slope and curvature at a guess, the guide. Fitting the sites and moving the guide in turn is
// Fisher scoring. Where a law has a mean of its own, the slope is that of its quasi-likelihood, (value - mean) /
// variance, so that the mean is right even if the law's shape is not.
namespace evinet {

/// In eta's own units, without any exposure.
struct Site {
  double guide = 0;
  double value = 0;
  double precision = 0;
  double presence = 0;  ///< The share that it has of an exact value's information: 0 if it is missing.
};

/// Whether a target's values, or their logarithms, are their own sites whatever the guide.
[[nodiscard]] inline bool has_exact_sites(Law law, const Observations& observed, int k) {
  return adds_noise(law) && !observed.censors(k);
}

/// Of `part`, only the noise and the fields after `shared` are read. `censors` says whether any of the target's values
/// is censored.
[[nodiscard]] Site site_at(Law law, double guide, Component part, const Observation& observed, bool censors);

/// Sites about the values themselves, for when nothing has been fitted yet.
[[nodiscard]] std::vector<Site> first_sites(Law law, const Observations& observed, int k);

/// Readies sites for a search, which keeps them as they are. A Gaussian overstates what a network gains by bending to a
/// value far out in a long tail. Such a site is brought nearer and made more precise, and one on the short side the
/// reverse, with its slope unchanged. Presences shrink with the squared residuals, so that beta stays as it was.
void temper_tails(Law law, std::span<Site> sites);

/// The same site in the u of knee.hpp.
[[nodiscard]] inline Site unbent(double knee, const Site& site) {
  if (knee == 0) return site;
  const double guide = unbent(knee, site.guide);
  const double slope = bend_slope(knee, guide);
  return {guide, guide + (site.value - site.guide) / slope, site.precision * square(slope), site.presence};
}

/// That of an exact value, on average.
[[nodiscard]] inline double typical_precision(std::span<const Site> sites) {
  double precision = 0;
  double presence = 0;
  for (const Site& site : sites) {
    precision += site.precision;
    presence += site.presence;
  }
  return precision / presence;
}

// Tuned on hard inputs.
/// The most that a guide moves at once under a link. Fisher scoring overshoots where a site is far from its guide.
constexpr double kLargestGuideStep = 2;

[[nodiscard]] inline double moved_guide(Law law, double from, double towards) {
  return adds_noise(law) ? towards : clamped(towards, from - kLargestGuideStep, from + kLargestGuideStep);
}

}  // namespace evinet
