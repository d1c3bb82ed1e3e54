#include "family/distribution.hpp"

#include <utility>

#include "family/bounded_laws.hpp"
#include "rules/activation.hpp"

namespace evinet {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Of a mixture, from those that `own` gives for each member.
Moments pooled_moments(std::span<const Component> members, const auto& own) {
  Moments pooled;
  double seen = 0;
  for (const Component& member : members) {
    const Moments part = own(member);
    const double step = part.mean - pooled.mean;
    seen += member.share;
    pooled.mean += step * (member.share / seen);
    pooled.noise_variance += member.share * part.noise_variance;
    pooled.model_variance += member.share * (part.model_variance + step * (part.mean - pooled.mean));
  }
  return pooled;
}

/// Of one member under log_normal.
Moments exponential_moments(const Component& member) {
  static constexpr Bump kPlain;
  const std::span<const Bump> bumps = member.bumps.empty() ? std::span(&kPlain, 1) : member.bumps;
  const auto factor = [&](const Bump& bump) {
    return std::exp(std::sqrt(member.noise) * bump.location + (member.noise * bump.variance + member.shared) / 2);
  };
  double mean = 0;
  for (const Bump& bump : bumps) mean += bump.share * factor(bump);
  double variance = 0;
  for (const Bump& bump : bumps) {
    variance += bump.share * (square(factor(bump)) * std::expm1(member.noise * bump.variance + member.shared) +
                              square(factor(bump) - mean));
  }
  const double centre = std::exp(member.location + member.model / 2);
  return {centre * mean, square(centre) * std::exp(member.model) * variance,
          square(centre * mean) * std::expm1(member.model)};
}

/// Student::cdf is a difference from 1/2, which leaves nothing of a far tail. That is summed by DLMF 8.17.8.
double lower_tail(const Student& student, int nu, double t) {
  if (nu == 0) return student.cdf(t);
  if (const double near = student.cdf(t); !(near < 1e-5)) return std::min(near, 1.0);
  if (std::isinf(t)) return 0;
  double sum = 1;
  double term = 1;
  for (int k = 1; term > 1e-17; k += 2) sum += term *= nu / (nu + t * t) * (nu + k) / (nu + k + 1);
  return std::exp(student.log_density(t)) * -t / nu * sum;
}

/// Wilson and Hilferty's approximation to the quantile of a gamma.
double gamma_like_quantile(double mean, double sd, double standard) {
  const double third = sd / mean / 3;
  const double root = 1 + third * (standard - third);
  return mean * root * square(root);
}

}  // namespace

Distribution& Distribution::of(std::span<const Component> members) {
  if (adds_noise(law_)) {
    add_gaussians(members);
  } else {
    add_bounded(members);
  }
  return *this;
}

void Distribution::add_gaussians(std::span<const Component> members) {
  parts_.assign(members.begin(), members.end());
  for (Component& part : parts_) part.noise += part.shared;
  moments_ = law_ == Law::log_normal ? pooled_moments(members, exponential_moments) : mixture_moments(parts_, student_);
  if (law_ == Law::log_student) moments_ = log_normal_moments(moments_);
  if (members.front().bumps.empty()) return;
  parts_.clear();
  for (const Component& member : members) {
    for (const Bump& bump : member.bumps) {
      parts_.push_back({member.share * bump.share, member.location + std::sqrt(member.noise) * bump.location,
                        member.noise * bump.variance + member.shared, member.model});
    }
  }
}

void Distribution::add_bounded(std::span<const Component> members) {
  trials_ = law_ == Law::beta_binomial ? members.front().trials : 1;
  bounded_.clear();
  moments_ = pooled_moments(members, [&](Component member) {
    const Bounded& part = bounded_.emplace_back(bounded_part(law_, member));
    const double variance = bounded_variance(law_, part, trials_);
    const double noise =
        std::exchange(member.model, 0) > 0 ? bounded_variance(law_, bounded_part(law_, member), trials_) : variance;
    return Moments{bounded_mean(part), noise, std::max(variance - noise, 0.0)};
  });
}

double Distribution::log_density(const Observation& observed) const {
  const double value = observed.value;
  if (observed.missing()) return value;
  if (observed.side != Side::exact) return std::log(tail(value, observed.side));
  if (law_ == Law::student) return mixture_log_density(parts_, student_, value);
  if (adds_noise(law_)) {
    return value > 0 ? mixture_log_density(parts_, student_, std::log(value)) - std::log(value) : -kInfinity;
  }
  if (bounded_.size() == 1) return bounded_log_density(law_, bounded_.front(), trials_, value);
  double top = std::numeric_limits<double>::lowest();
  double sum = 0;  // Of exp(term - top).
  for (const Bounded& part : bounded_) {
    const double term = bounded_log_density(law_, part, trials_, value);
    sum = term > top ? sum * std::exp(top - term) + part.share : sum + part.share * std::exp(term - top);
    top = std::max(top, term);
  }
  return top + std::log(sum);
}

double Distribution::tail(double value, Side side) const {
  double sum = 0;
  for (const Bounded& part : bounded_) sum += part.share * bounded_tail(law_, part, trials_, value, side);
  if (law_ != Law::student) value = value > 0 ? std::log(value) : -kInfinity;
  for (const Component& part : parts_) {
    sum +=
        part.share * lower_tail(student_, nu_, (side == Side::below ? 1 : -1) * (value - part.location) / part.scale());
  }
  return sum;
}

double Distribution::quantile(const Level& level) const {
  const double p = level.probability;
  if (adds_noise(law_)) {
    const double value = mixture_quantile(parts_, student_, p, level.standard);
    return law_ == Law::student ? value : std::exp(value);
  }
  if (is_discrete(law_)) {
    if (const std::optional<double> counted = counted_quantile(law_, bounded_, trials_, p)) return *counted;
  }
  // Cantelli's inequality brackets it.
  const double mean = moments_.mean;
  const double sd = std::sqrt(moments_.noise_variance + moments_.model_variance);
  if (!std::isfinite(sd)) return sd;
  const bool logit = link_of(law_) == LinkKind::logit;
  const double low = std::max(mean - sd * std::sqrt((1 - p) / p), 0.0);
  const double high = std::min(mean + sd * std::sqrt(p / (1 - p)), logit ? 1 : kInfinity);
  double start = gamma_like_quantile(mean, sd, level.standard);
  if (logit) start = (1 - mean) * start + mean * (1 - gamma_like_quantile(1 - mean, sd, -level.standard));
  if (!(start > low && start < high)) start = (low + high) / 2;
  return is_discrete(law_) ? discrete_quantile(p, start, low, high) : continuous_quantile(p, start, low, high);
}

/// Newton's method on the logarithm of the nearer tail. It bisects if it leaves the bracket, or is slow to close it.
double Distribution::discrete_quantile(double probability, double start, double low, double high) const {
  constexpr int kMostNewtonSteps = 8;
  const bool lower = probability < 0.5;
  const double wanted = lower ? probability : 1 - probability;
  double too_few = std::ceil(low * trials_) - 1;
  double enough = std::ceil(high * trials_);
  double hits = std::floor(start * trials_);
  for (int step = 0;; ++step) {
    const double middle = std::floor((too_few + enough) / 2);
    if (middle <= too_few || middle >= enough) return enough / trials_;
    if (!(hits > too_few && hits < enough) || step > kMostNewtonSteps) hits = middle;
    const double mass = tail(hits / trials_, lower ? Side::below : Side::above);
    const bool short_of = lower ? mass < wanted : mass > wanted;
    (short_of ? too_few : enough) = hits;
    if (step >= kMostNewtonSteps || enough - too_few <= 1) continue;
    const double jump = std::fabs(std::log(mass / wanted)) * mass / std::exp(log_density({hits / trials_}));
    hits += (short_of ? 1 : -1) * std::max(std::round(jump), 1.0);
  }
}

/// Newton's method on the link's scale, where the tails are nearly straight. It bisects if it leaves the bracket.
double Distribution::continuous_quantile(double probability, double start, double low, double high) const {
  double zero = 0;
  double one = 0;
  for (const Bounded& part : bounded_) {
    zero += part.share * part.zero;
    one += part.share * part.one;
  }
  if (probability <= zero) return 0;
  if (probability > 1 - one) return 1;
  const bool logit = link_of(law_) == LinkKind::logit;
  const auto linked = [&](double value) {
    return logit ? clamped(std::log(value / (1 - value)), -700.0, 36.0) : std::max(std::log(value), -700.0);
  };
  const auto value_at = [&](double eta) { return logit ? logistic(eta) : std::exp(eta); };
  double eta = linked(start);
  low = linked(low);
  high = linked(high);
  // The tail on the quantile's own side, less any exact value there, has a logarithm that is nearly straight.
  const bool lower = probability - zero < 1 - one - probability;
  const double wanted = lower ? probability - zero : 1 - one - probability;
  for (int step = 0; step < 200; ++step) {
    const double value = value_at(eta);
    const double mass = lower ? tail(value, Side::below) - zero : tail(value, Side::above) - one;
    ((mass < wanted) == lower ? low : high) = eta;
    const double slope = std::exp(log_density({value})) * value * (logit ? 1 - value : 1) / mass;
    const double excess = std::log(mass / wanted);
    const double newton = eta - (lower ? excess : -excess) / slope;
    if (std::fabs(excess) < 1e-6) return value_at(newton);
    const double next = newton > low && newton < high ? newton : (low + high) / 2;
    if (next <= low || next >= high) break;
    eta = next;
  }
  return value_at(eta);
}

}  // namespace evinet
