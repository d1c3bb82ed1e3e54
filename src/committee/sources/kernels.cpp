#include "committee/sources/kernels.hpp"

#include <algorithm>
#include <cmath>

#include "base/phrase.hpp"
#include "committee/sources/kernel_members.hpp"
#include "evinet/error.hpp"

namespace evinet {
namespace {

// Tuned on surrogates.
constexpr double kNegligibleNoise = 0.1;  // As a share of the squared error.
constexpr double kCloseError = 0.15;      // As a share of the target's variance.
/// For each input. What so many rows leave unpredictable is noise, though short lengths could pass through it.
constexpr int kAmpleRows = 20;
constexpr double kRoundingNoise = 1e-4;  // As a share of the target's variance.
constexpr double kOtherFormLead = 1;     // Nats a row.
constexpr double kMisfitNoiseRatio = 0.5;
/// In nats over a network, whose evidence is flattered by the search that chose it.
constexpr double kRivalLead = -5;
constexpr double kEvenLead = -2.5;
constexpr double kDecisiveLead = 3;
constexpr double kLargestLogOdds = 4;
/// Pure noise flatters kernels' left-out errors, but seldom gives them more than this lead over a constant.
constexpr double kNoiseLead = -4.2;
constexpr double kNoiseLeadPerInput = 0.1;
constexpr double kOddsAgainstConstant = 0.1;
/// With few rows a search finds a network for anything, so the odds fall against kernels by a nat for this many.
constexpr double kRowsForANat = 25;

// Tuned on hard inputs.
/// In nats. Short lengths can stand in for a shared error, and to overlook one makes the error bars too narrow.
constexpr double kIndependenceLead = 2;

// Not tuned: a bound on time or memory.
/// In the factors of all members. A prediction with its error bar reads each once.
constexpr double kMostFactorNumbers = 600'000;

bool same_rows(const TrainingSet& a, const TrainingSet& b) {
  const auto same = [](const auto& x, const auto& y) { return x && y ? *x == *y : x == y; };
  return a.rows() == b.rows() && same(a.data.inputs, b.data.inputs) && same(a.data.targets, b.data.targets) &&
         same(a.data.groups, b.data.groups) && a.numbers->laws == b.numbers->laws &&
         a.numbers->guides == b.numbers->guides && a.numbers->observed.sigma == b.numbers->observed.sigma;
}

}  // namespace

bool Kernels::takes(int rows, int outputs) const {
  if (!plan_) return false;
  const auto most = static_cast<int>(plan_->most_rows * std::sqrt(std::min(2.0 / outputs, 1.0)));
  if (rows > most && exact()) {
    throw InputError(phrase("{noise} none passes through at most {} rows{}, and there are {}.", most,
                            outputs > 2 ? " of so many targets" : "", rows),
                     phrase("Drop it: exact data are recognised without it."));
  }
  return rows <= most;
}

void Kernels::fit(Run& run, const TrainingSet& set, const Encoding& encoding) {
  const bool known = !modes_.empty() && same_rows(set_, set);
  if (known && !cut_short_) return;
  KernelModes modes = find_modes(run, set, encoding, exact());
  if (known && modes.empty()) return;
  set_ = set;
  modes_ = std::move(modes);
  cut_short_ = run.stopped();
}

bool Kernels::do_with_fewer(Run& run, const TrainingSet& set, const Encoding& encoding) {
  if (modes_.empty()) return true;
  Kernels fewer(plan_);
  fewer.fit(run, set, encoding);
  if (fewer.modes_.empty() || log_evidence(modes_, set_) > log_evidence(fewer.modes_, set) + kDecisiveLead)
    return false;
  *this = std::move(fewer);
  return true;
}

bool Kernels::do_better_on(Run& run, const TrainingSet& set, const Encoding& encoding) {
  if (!comparable()) return false;
  Kernels other(plan_);
  other.fit(run, set, encoding);
  const bool noiseless = other.all_plain_and([](const OutputModes& own) { return own.noise < kRoundingNoise; });
  if (!noiseless || !other.comparable() ||
      log_evidence(other.modes_, set) < log_evidence(modes_, set_) + kOtherFormLead * set.rows())
    return false;
  *this = std::move(other);
  return true;
}

std::optional<bool> Kernels::need_groups(Run& run, const TrainingSet& set, const Encoding& encoding) {
  fit(run, set, encoding);
  TrainingSet apart = set;
  apart.data.groups = nullptr;
  apart.data.group_ratios.clear();
  Kernels other(plan_);
  other.fit(run, apart, encoding);
  if (modes_.empty() || other.modes_.empty()) return std::nullopt;
  if (log_evidence(other.modes_, apart) < log_evidence(modes_, set) + kIndependenceLead) return true;
  *this = std::move(other);
  return false;
}

bool Kernels::finds_no_noise() const {
  return exact() || all_plain_and([&](const OutputModes& own) {
           return own.noise < kNegligibleNoise * own.error &&
                  (own.error < kCloseError || own.rows.size() <= kAmpleRows * set_.inputs());
         });
}

bool Kernels::predict_closely() const {
  return all_plain_and(
      [](const OutputModes& own) { return own.error < kCloseError && own.noise < kNegligibleNoise * kCloseError; });
}

bool Kernels::shows_misfit(const Candidate& network) const {
  if (modes_.empty() || !rival(network)) return false;
  const double own_scale = TrainingSet::wants_raw_targets(network.topology()) ? set_.log_scale : 0;
  double log_ratio = 2 * own_scale;
  for (const OutputModes& own : modes_) log_ratio += std::log(own.noise * network.network().beta);
  return log_ratio < set_.outputs() * std::log(kMisfitNoiseRatio);
}

bool Kernels::rival(const Candidate& network) const {
  return exact() || (comparable() && lead_over(network) > kRivalLead);
}

bool Kernels::outdo(const Candidate& network) const {
  return alone() || (comparable() && lead_over(network) > kDecisiveLead);
}

double Kernels::odds_against(const Candidate& network) const {
  if (alone()) return INFINITY;
  const bool constant = is_constant(network.network());
  if (!comparable()) return constant ? kOddsAgainstConstant : 1;
  // Kernels hold a constant of their own.
  if (constant)
    return lead_over(network) > std::min(kNoiseLead + kNoiseLeadPerInput * set_.inputs(), kDecisiveLead) ? INFINITY : 0;
  const double least = -std::min(kLargestLogOdds, set_.rows() / kRowsForANat);
  return std::exp(clamped(lead_over(network) - kEvenLead, least, kLargestLogOdds));
}

bool Kernels::all_plain_and(const std::function<bool(const OutputModes&)>& holds) const {
  return !modes_.empty() && !set_.is_guided() && std::ranges::all_of(modes_, [&](const OutputModes& own) {
    return own.rows.is_constant() || (!own.noise_grows && holds(own));
  });
}

bool Kernels::sees_all_rows() const {
  return !modes_.empty() && std::ranges::all_of(modes_, &OutputModes::sees_all_rows);
}

bool Kernels::comparable() const {
  return sees_all_rows() && !set_.counts && set_.numbers->guides.empty() &&
         std::ranges::none_of(modes_, &KernelRows::is_constant, &OutputModes::rows);
}

double Kernels::lead_over(const Candidate& network) const { return log_evidence(modes_, set_) - network.log_evidence; }

std::vector<MemberCandidate> Kernels::members(const Search& search, const MemberCandidate* guide) const {
  if (modes_.empty() || search.set.rows() != set_.rows()) return {};
  const int count =
      std::clamp<double>(kMostFactorNumbers / packed_index(set_.rows(), 0) / set_.outputs(), 1, plan_->most_members);
  KernelModes modes = modes_;
  if (guide != nullptr) modes = moved_to(std::move(modes), guide->data, guide->member.network.beta);
  if (guide != nullptr || !sees_all_rows()) modes = on_all_rows(search.run, std::move(modes), count);
  return modes.empty() ? std::vector<MemberCandidate>() : kernel_members(search, modes, count, guide);
}

}  // namespace evinet
