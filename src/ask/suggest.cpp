#include "evinet/suggest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "ask/best_run.hpp"
#include "ask/design.hpp"
#include "ask/doubtful_runs.hpp"
#include "ask/promise.hpp"
#include "base/phrase.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "evinet/option_table.hpp"
#include "fit/pipeline.hpp"
#include "model/model_data.hpp"
#include "model/predictive.hpp"

namespace evinet {
namespace {

using Eigen::ArrayXd;
using Eigen::VectorXd;

// Tuned on campaigns.
constexpr int kFewestPoolPoints = 256;
constexpr int kPoolPointsForAnInput = 64;
constexpr int kDesignPoolPoints = 4096;
/// As parts of a span: a run is not new if each continuous input is this near to a finished run's, or to one under way.
constexpr double kSameAsDone = 1e-4;
constexpr double kSameAsUnderWay = 5e-3;
/// A run that is this little outside the ranges and requirements, as rounding leaves it, is still one to beat.
constexpr double kRoundingSlack = 0.01;
/// In nats: the pull of a level that no run has had, and of distance in an input that has been constant.
constexpr double kUntriedPull = 100;
constexpr double kBlindPull = 10;

// Not tuned: a bound on time or memory.
constexpr int kMaxSuggestions = 1000;
constexpr int kMaxFittedSuggestions = 200;
constexpr int kMostAnchoredUnderWay = 256;
constexpr int kMostPoolPoints = 2048;
constexpr int kMostSpreadAgainst = 2000;

Points beside(const Points& left, const Points& right) {
  Points both(left.rows(), left.cols() + right.cols());
  both.leftCols(left.cols()) = left;
  both.rightCols(right.cols()) = right;
  return both;
}

Points last_of(const Points& points, int most) { return points.rightCols(std::min<Eigen::Index>(points.cols(), most)); }

std::vector<int> places_of(const Points& points) {
  std::vector<int> places(points.cols());
  std::iota(places.begin(), places.end(), 0);
  return places;
}

class Suggester {
 public:
  Suggester(Campaign campaign, const SuggestOptions& options, const Monitor& monitor)
      : campaign_(std::move(campaign)),
        space_(campaign_.space),
        options_(options),
        monitor_(monitor),
        random_(derive_key(campaign_.fit.seed, campaign_.done.cols(), campaign_.under_way.cols())),
        picked_(space_.size(), 0) {}

  Suggestions suggest(const Table& table) && {
    std::optional<Model> model;
    if (campaign_.can_be_fitted) {
      if (options_.count > kMaxFittedSuggestions)
        throw InputError(phrase("{count} is {}, but once there are results the limit is {}.", options_.count,
                                kMaxFittedSuggestions));
      std::ignore = sampled(1 + kFewestPoolPoints);  // Impossible requirements are refused before the fit.
      model = fit_for_campaign(table, campaign_.fit, monitor_);
      const FitRecord& record = model->data().record;
      for (const std::string& warning : record.warnings)
        campaign_.warnings.push_back(record.phrases.contains(warning) ? record.phrases.at(warning) : warning);
      pick_by_promise(model->data());
    } else {
      for (const std::string& note : table.notes()) campaign_.warnings.emplace_back(note);
      pick_evenly();
    }
    if (picked_.cols() < options_.count && !stopped()) {
      const Phrase remedy =
          options_.candidates ? phrase("Add rows to {from}.") : phrase("Widen a {range}, or shorten its step.");
      if (picked_.cols() == 0)
        throw InputError(Fault{"", phrase("Every possible run has been made, or is under way."), remedy, "count"});
      campaign_.warnings.push_back(phrase("Only {} could be found. {}", counted(picked_.cols(), "new run"), remedy));
    }
    const Table runs = runs_table();
    Prediction prediction =
        model ? model->predict(runs, {.level = options_.level, .threads = campaign_.fit.threads, .log_density = false})
              : no_prediction(table);
    prediction.warnings.clear();
    warn_of_doubtful_runs(campaign_, picked_, prediction, campaign_.warnings);
    std::vector<bool> is_number(runs.columns());
    for (int axis = 0; axis < space_.size(); ++axis) is_number[axis] = !space_.dimensions()[axis].is_category();
    return {runs, std::move(is_number), std::move(prediction), std::move(picked_rows_), std::move(campaign_.warnings)};
  }

 private:
  [[nodiscard]] bool stopped() const { return monitor_.stop && monitor_.stop(); }

  [[nodiscard]] bool is_fresh(const VectorXd& point) const {
    const auto has = [&](const Points& runs, double same) {
      return std::ranges::any_of(places_of(runs), [&](int run) {
        for (int axis = 0; const Dimension& own : space_.dimensions()) {
          // One of the two may have been kept in single precision.
          const bool exact = (own.is_discrete() || options_.candidates) &&
                             static_cast<float>(point[axis]) != static_cast<float>(runs(axis, run));
          const double apart = own.distance(point[axis], runs(axis, run));
          if (apart > (exact ? Space::kExact : own.is_discrete() ? kSameAsDone : same)) return false;
          ++axis;
        }
        return true;
      });
    };
    return !has(campaign_.done, kSameAsDone) && !has(campaign_.under_way, kSameAsUnderWay) &&
           !has(picked_, kSameAsUnderWay);
  }

  void pick(const Points& pool, int place) {
    picked_ = beside(picked_, pool.col(place));
    if (options_.candidates) picked_rows_.push_back(campaign_.candidate_rows[place]);
  }

  /// Or the candidates.
  [[nodiscard]] Points sampled(int count) {
    if (options_.candidates) return campaign_.candidates;
    Points points = space_.sample(count, random_);
    if (points.cols() > 0) return points;
    throw InputError(phrase("No run within the ranges meets {require} {}.", quoted_list(options_.require)),
                     phrase("Loosen a requirement, or widen a {range} or shorten its step. An input without one keeps "
                            "to the table's values."));
  }

  void pick_evenly() {
    Points pool = sampled(kDesignPoolPoints);
    std::vector<int> places = places_of(pool);
    if (options_.candidates) random_.shuffle(places);
    std::set<std::vector<double>> seen;
    std::vector<bool> fresh;
    int spare = 0;
    std::erase_if(places, [&](int place) {
      if (spare >= kDesignPoolPoints) return true;
      if (!options_.candidates) pool.col(place) = space_.rounded(pool.col(place));
      if (!seen.emplace(pool.col(place).begin(), pool.col(place).end()).second) return true;
      fresh.push_back(is_fresh(pool.col(place)));
      spare += fresh.back() ? 1 : 0;
      return false;
    });
    const Points made = last_of(within_space(beside(campaign_.done, campaign_.under_way)), kMostSpreadAgainst);
    for (const int index : spread_evenly(space_.dimensions(), pool(Eigen::all, places), fresh, made, options_.count))
      pick(pool, places[index]);
  }

  [[nodiscard]] Points within_space(const Points& runs) const {
    std::vector<int> places = places_of(runs);
    std::erase_if(places, [&](int place) { return !space_.holds(runs.col(place), kRoundingSlack); });
    return runs(Eigen::all, places);
  }

  /// The model can say nothing of a level or of an input's range that no run has tried, so those come first.
  [[nodiscard]] std::function<double(const VectorXd&)> pull_of_the_untried(const PointEncoder& encode) const {
    const Points made = beside(beside(campaign_.done, campaign_.under_way), picked_);
    std::vector<std::pair<int, std::set<double>>> tried;
    for (int axis = 0; axis < space_.size() && !options_.candidates; ++axis) {
      const Dimension& own = space_.dimensions()[axis];
      if (!own.varies() || (!own.is_category() && encode.sees(axis))) continue;
      std::set<double>& values = tried.emplace_back(axis, std::set<double>()).second;
      std::ranges::copy_if(made.row(axis), std::inserter(values, values.end()),
                           [](double value) { return !std::isnan(value); });
    }
    return [this, tried](const VectorXd& point) {
      double pull = 0;
      for (const auto& [axis, values] : tried) {
        const Dimension& own = space_.dimensions()[axis];
        double least = 1;
        for (const double value : values) least = std::min(least, own.distance(point[axis], value));
        pull += (own.is_category() ? kUntriedPull : kBlindPull) * least;
      }
      return pull;
    };
  }

  [[nodiscard]] Points leaders_of(const ModelData& model, const Posterior& posterior,
                                  const PointEncoder& encode) const {
    const Points done = within_space(campaign_.done);
    Eigen::MatrixXd means(campaign_.outcomes.size(), done.cols());
    for (const std::vector<int>& chunk : row_chunks(static_cast<int>(done.cols()), kMostPoolPoints)) {
      const Mixtures mixed = posterior.mixer().mix(encode(done(Eigen::all, chunk)), Doubts::variance);
      for (int k = 0; k < means.rows(); ++k) {
        Distribution distribution = posterior.mixer().distribution_of(k);
        for (int row = 0; row < mixed.rows; ++row)
          means(k, chunk[row]) = distribution.of(mixed.of(k, row)).moments().mean;
      }
    }
    return done(Eigen::all, leading_runs(means, model.encoding.targets, campaign_.outcomes));
  }

  void pick_by_promise(const ModelData& model) {
    const Posterior posterior(model.encoding, choose_predictors(model, {}));
    const PointEncoder encode(model.encoding, space_.dimensions());
    const Points leaders = leaders_of(model, posterior, encode);
    const Points under_way = within_space(campaign_.under_way);
    std::vector<int> shortlist = places_of(campaign_.candidates);
    for (int pool_size = std::min(kFewestPoolPoints + kPoolPointsForAnInput * space_.size(), kMostPoolPoints);
         picked_.cols() < options_.count && !stopped();) {
      const Points anchors = beside(last_of(beside(under_way, picked_), kMostAnchoredUnderWay), leaders);
      const Promise promise(posterior, model, campaign_.outcomes, encode(anchors), random_.bits());
      const auto pull = pull_of_the_untried(encode);
      const auto scores = [&](const Points& points) {
        ArrayXd own = stopped() ? ArrayXd::Zero(points.cols()) : promise(encode(points));
        for (int point = 0; point < own.size(); ++point) own[point] += pull(points.col(point));
        return own;
      };
      const RunJudge judge{scores, [&](const VectorXd& point) { return is_fresh(point); },
                           thread_count(campaign_.fit.threads)};
      if (options_.candidates) {
        if (!pick_candidate(judge, shortlist)) return;
      } else if (const std::optional<VectorXd> run = best_run(space_, judge, sampled(pool_size), leaders, random_)) {
        if (!stopped()) pick(*run, 0);
      } else if (std::exchange(pool_size, 4 * kDesignPoolPoints) == 4 * kDesignPoolPoints) {
        return;  // Even a large pool held no run that is new.
      }
    }
  }

  /// Later picks of a batch are made among the best at the first.
  bool pick_candidate(const RunJudge& judge, std::vector<int>& shortlist) {
    std::vector<int> kept;
    for (const int index : by_score(judge.all_scores(campaign_.candidates(Eigen::all, shortlist)))) {
      if (kept.size() < kMostPoolPoints && is_fresh(campaign_.candidates.col(shortlist[index])))
        kept.push_back(shortlist[index]);
    }
    shortlist = std::move(kept);
    if (!shortlist.empty() && !stopped()) pick(campaign_.candidates, shortlist.front());
    return !shortlist.empty();
  }

  [[nodiscard]] Table runs_table() const {
    std::vector<NamedColumn> columns;
    std::set<std::string> taken = campaign_.predicted;
    for (int axis = 0; const Dimension& own : space_.dimensions()) {
      const std::vector<double> values(picked_.row(axis).begin(), picked_.row(axis).end());
      std::vector<std::string> levels;
      for (int run = 0; own.is_category() && run < values.size(); ++run)
        levels.push_back(own.levels[static_cast<int>(values[run])]);
      columns.push_back(own.is_category() ? NamedColumn{own.name, levels, true} : NamedColumn{own.name, values});
      taken.insert(folded(own.name));
      ++axis;
    }
    for (const std::string& name : campaign_.fit.target) taken.insert(folded(name));
    for (int column = 0; options_.candidates && column < options_.candidates->columns(); ++column) {
      const Table& candidates = *options_.candidates;
      if (!taken.insert(folded(candidates.name(column))).second) continue;
      std::vector<std::string> cells;
      cells.reserve(picked_rows_.size());
      for (const int row : picked_rows_) cells.push_back(candidates.text(row, column));
      columns.push_back({candidates.name(column), cells, true});
    }
    return Table(std::move(columns), "the suggestions");
  }

  [[nodiscard]] Prediction no_prediction(const Table& table) const {
    const std::vector<double> unknown(picked_.cols(), NAN);
    Prediction prediction{.rows = static_cast<int>(unknown.size()),
                          .extrapolating = std::vector<std::uint8_t>(unknown.size(), 1)};
    for (const std::string& name : campaign_.fit.target)
      prediction.targets.push_back(
          {table.name(table.column(name)), unknown, unknown, unknown, unknown, unknown, unknown});
    return prediction;
  }

  Campaign campaign_;
  const Space& space_;
  const SuggestOptions& options_;
  const Monitor& monitor_;
  Random random_;
  Points picked_;
  std::vector<int> picked_rows_;  ///< Of the candidates.
};

}  // namespace

Suggestions suggest(const Table& table, const FitOptions& fit_options, const SuggestOptions& options,
                    const Monitor& monitor) {
  check_options(fit_options);
  check_level(options.level);
  if (options.count < 1 || options.count > kMaxSuggestions)
    throw InputError(phrase("{count} is {}, but must be from 1 to {}.", options.count, kMaxSuggestions));
  return Suggester(read_campaign(table, fit_options, options), options, monitor).suggest(table);
}

}  // namespace evinet
