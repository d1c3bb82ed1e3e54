#include "study/tally.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "base/words.hpp"
#include "model/model_data.hpp"

namespace evinet {
namespace {

constexpr std::size_t kMostMessages = 8;

void add_spread(SpreadCurves& curves, std::size_t step, const Spread& spread) {
  curves[0].add(step, spread.best);
  curves[1].add(step, spread.mean);
  curves[2].add(step, spread.worst);
}

}  // namespace

Estimate estimate_of(const std::string& name, std::vector<double> values) {
  constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();
  std::erase_if(values, [](double value) { return std::isnan(value); });
  const auto count = static_cast<double>(values.size());
  const double mean = count > 0 ? std::accumulate(values.begin(), values.end(), 0.0) / count : kUnknown;
  double squares = 0;
  for (const double value : values) squares += square(value - mean);
  return {name, mean, count > 1 ? std::sqrt(squares / (count - 1) / count) : kUnknown};
}

void MeanCurve::add(std::size_t step, double value) {
  sums.resize(std::max(sums.size(), step + 1));
  counts.resize(sums.size());
  sums[step] += value;
  ++counts[step];
}

std::vector<double> MeanCurve::means() const {
  std::vector<double> result = sums;
  for (std::size_t step = 0; step < result.size(); ++step) result[step] /= counts[step];
  return result;
}

RunOutline outline_of(std::optional<RunRecord> result) {
  RunOutline run{status_of(result)};
  if (result) run.record = std::move(*result);
  if (const std::optional<Model> model = std::exchange(run.record.model, std::nullopt)) {
    run.summary = model->summary();
    run.history = model->data().record.history;
  }
  return run;
}

void CellTally::add(int place, int runs, const RunOutline& run) {
  if (run.status != RunStatus::ok) {
    ++(run.status == RunStatus::failed ? failed : missing);
    return;
  }
  if (ok++ == 0) first_key = run.record.key;
  classifies = !run.summary.classes.empty();
  ++shapes[run.summary.shape];
  for (const Score& score : run.record.scores) {
    if (std::isnan(score.value)) continue;
    values.try_emplace(score.name, runs, std::numeric_limits<double>::quiet_NaN()).first->second[place] = score.value;
  }
  const History& history = run.history;
  for (std::size_t step = 0; step < history.generations.size(); ++step) {
    add_spread(fitness, step, history.generations[step].fitness);
    add_spread(weights, step, history.generations[step].weights);
  }
  for (std::size_t rank = 0; rank < history.last_population.size(); ++rank) {
    last_population.add(rank, history.last_population[rank]);
  }
}

Estimate CellTally::estimate(const std::string& name) const {
  const auto found = values.find(name);
  return estimate_of(name, found == values.end() ? std::vector<double>() : found->second);
}

void MessageCounts::add(const std::string& where, const std::string& message) {
  const std::pair key{where, message};
  ++(counts_.size() < kMostMessages || counts_.contains(key) ? counts_[key] : others_);
}

std::vector<std::string> MessageCounts::sentences(std::string_view verb) const {
  std::vector<std::string> result;
  result.reserve(counts_.size() + 1);
  for (const auto& [key, count] : counts_) {
    result.push_back(fmt::format("{} of {} {}: {}", counted(count, "run"), key.first, verb, key.second));
  }
  if (others_ > 0) result.push_back(fmt::format("Runs {} {} more; runs.csv says why.", verb, counted(others_, "time")));
  return result;
}

}  // namespace evinet
