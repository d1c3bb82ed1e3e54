#include "family/sites.hpp"

#include "family/bounded_laws.hpp"
#include "table/moments.hpp"

namespace evinet {
namespace {

// Tuned on hard inputs.
/// A value that lies safely beyond its limit has no curvature. This much holds the network near its guide there.
constexpr double kLeastPresence = 1e-3;
/// A limit that is less probable than this acts as an exact value, which it nearly does.
constexpr double kLeastLogTail = -300;

}  // namespace

Site site_at(Law law, double guide, Component part, const Observation& observed, bool censors) {
  if (observed.missing()) return {guide, guide};
  const LinkKind link = link_of(law);
  part.location = guide + exposure_offset(law, observed.exposure);
  part.model = part.shared = 0;
  Site site{guide, observed.value, 1 / part.noise, 1};
  if (law == Law::log_normal) site.value = std::log(observed.value / observed.exposure);
  if (!adds_noise(law)) {
    const Distribution::Bounded bounded = bounded_part(law, part);
    const double mean = bounded_mean(bounded);
    const double slope = link == LinkKind::logit ? mean * (1 - mean) : mean;
    site.value = guide + (observed.value - mean) / slope;
    site.precision = square(slope) / bounded_variance(law, bounded, part.trials);
  }
  // Censored rows need the likelihood's own slope. Under the logit it differs from the quasi-likelihood's, and the two
  // do not mix.
  if (observed.side == Side::exact && !(censors && link == LinkKind::logit)) return site;

  Distribution distribution(law, 0);
  const double step = 0.01 * std::min(1 / std::sqrt(site.precision), adds_noise(law) ? kMaxMagnitude : 1.0);
  const auto at = [&](double shift) {
    Component moved = part;
    moved.location += shift;
    return distribution.of(moved).log_density(observed);
  };
  const double middle = at(0);
  if (!(middle > kLeastLogTail)) return site;
  const double above = at(step);
  const double below = at(-step);
  if (observed.side != Side::exact) {
    site.presence = clamped((2 * middle - above - below) / square(step) / site.precision, kLeastPresence, 1.0);
  }
  site.precision *= site.presence;
  site.value = guide + (above - below) / (2 * step) / site.precision;
  return site;
}

void temper_tails(Law law, std::span<Site> sites) {
  if (adds_noise(law)) return;
  double before = 0;
  double after = 0;
  for (Site& site : sites) {
    const double step = site.value - site.guide;
    const double lean = link_of(law) == LinkKind::logit ? 1 - 2 * logistic(site.guide) : 1;
    // To first order this gives the gain that the likelihood does, for a variance between the mean and its square.
    const double factor = site.presence < 1 ? 1 : std::max(1 + lean * step / 2, 0.5);
    before += site.precision * square(step);
    after += site.precision * square(step) / factor;
    site.precision *= factor;
    site.value = site.guide + step / factor;
  }
  for (Site& site : sites) site.presence *= before > 0 ? after / before : 1;
}

std::vector<Site> first_sites(Law law, const Observations& observed, int k) {
  const LinkKind link = link_of(law);
  const int rows = observed.values.rows;
  std::vector<double> rates(rows);
  for (int row = 0; row < rows; ++row) {
    rates[row] = observed.values(row, k) / (link == LinkKind::logarithm ? observed.at(row, k).exposure : 1);
  }
  // A value on a bound has no eta. All are drawn towards the mean, the more so the more of them lie there.
  const ColumnMoments moments = moments_of(rates);
  const auto on_bound = [&](double rate) { return rate <= 0 || (link == LinkKind::logit && rate >= 1); };
  const double pull = static_cast<double>(std::ranges::count_if(rates, on_bound)) / moments.count;
  const double centre = on_bound(moments.mean) ? std::fabs(moments.mean - 0.5 / moments.count) : moments.mean;
  std::vector<Site> sites;
  sites.reserve(rows);
  for (int row = 0; row < rows; ++row) {
    Observation own = observed.at(row, k);
    own.side = Side::exact;
    const double rate = own.missing() ? centre : (rates[row] + pull * centre) / (1 + pull);
    const double guide = link == LinkKind::identity ? (own.missing() ? moments.mean : own.value)
                         : link == LinkKind::logit  ? std::log(rate / (1 - rate))
                                                    : std::log(rate);
    sites.push_back(site_at(law, guide, {.noise = square(own.sigma), .trials = own.exposure}, own, false));
  }
  return sites;
}

}  // namespace evinet
