#include "fit/presets.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "evinet/error.hpp"
#include "network/topology.hpp"
#include "options/parsers.hpp"

namespace evinet {
namespace {

template <class T>
void unless_set(std::optional<T>& option, std::type_identity_t<T> value) {
  if (!option) option = value;
}

template <class T>
T by_preset(const FitOptions& options, T fast, T standard, T best) {
  return options.preset == Preset::fast ? fast : options.preset == Preset::best ? best : standard;
}

/// Matteucci and Spadoni, sections 4.3 and 5. They give no number of restarts, epochs or weights.
void set_published_evolution(FitOptions& options) {
  unless_set(options.population, 20);
  unless_set(options.generations, 25);
  unless_set(options.restarts, 3);
  unless_set(options.crossover, 0.75);
  unless_set(options.mutation, 0.25);
  unless_set(options.restart_score, RestartScore::mean);
  unless_set(options.optimizer, OptimizerName::cg);
  unless_set(options.hessian, Hessian::exact);
  unless_set(options.max_weights, 500);
  if (options.activations.empty()) options.activations = {"identity", "logistic", "tanh", "gaussian", "sin", "cos"};
}

/// Tzikas and Likas, section 4. They give no number of starts and no cap on the rounds.
void set_published_growth(FitOptions& options) {
  unless_set(options.restarts, 8);
  unless_set(options.epochs, 50);
  if (options.activations.empty()) options.activations = {"tanh"};
}

/// Tzikas and Likas, section 5: no prior, and the best of ten by training error.
void set_published_baseline(FitOptions& options) {
  options.fitness = Fitness::sse;
  unless_set(options.restarts, 10);
  unless_set(options.alpha, 1e-6);
  unless_set(options.update_every, 0);
  unless_set(options.epochs, 100);
}

}  // namespace

FitOptions with_preset(FitOptions options) {
  if (options.preset == Preset::paper) {
    if (options.method == Method::evolve) set_published_evolution(options);
    if (options.method == Method::grow) set_published_growth(options);
    if (options.method == Method::fixed) set_published_baseline(options);
    unless_set(options.members, 1);
  }
  // Under `auto`, growth and the wide networks do most of the work.
  const bool alone = options.method != Method::automatic;
  unless_set(options.population, alone ? by_preset(options, 16, 24, 64) : by_preset(options, 6, 12, 32));
  unless_set(options.generations, alone ? by_preset(options, 6, 16, 40) : by_preset(options, 0, 4, 16));
  unless_set(options.restarts, 4);
  unless_set(options.crossover, 0.5);
  unless_set(options.mutation, 0.7);
  unless_set(options.elite, 1);
  unless_set(options.restart_score, RestartScore::best);
  if (options.activations.empty()) {
    options.activations = options.method == Method::grow
                              ? std::vector<std::string>{"tanh", "gaussian", "sin"}
                              : std::vector<std::string>{"tanh", "gaussian", "softplus", "sin", "logistic", "cos"};
  }

  unless_set(options.optimizer, OptimizerName::lm);
  unless_set(options.hessian, Hessian::gauss_newton);
  const bool conjugate = options.optimizer == OptimizerName::cg;
  unless_set(options.epochs, conjugate                         ? 200
                             : options.method == Method::fixed ? 500
                                                               : by_preset(options, 70, 140, 280));
  unless_set(options.update_every, conjugate ? 20 : Schedule{}.update_every);
  unless_set(options.alpha, Precision{}.alpha);
  unless_set(options.beta, 100);
  unless_set(options.eigenvalue_floor, options.hessian == Hessian::exact ? 1e-6 : 0);
  if (options.method == Method::fixed) unless_set(options.members, 1);
  return options;
}

Effort effort_of(const FitOptions& options) {
  const bool automatic = options.method == Method::automatic;
  return {.pilot_rows = by_preset(options, 300, 500, 1000),
          .search_rows = by_preset(options, 500, automatic ? 1000 : 2000, 4000),
          .committee_rows = by_preset(options, 4000, 12'000, 30'000),
          .search_weights = automatic ? by_preset(options, 60, 100, 200) : by_preset(options, 100, 160, 300),
          .members = options.members.value_or(by_preset(options, 8, automatic ? 24 : 16, 48)),
          .growth_lanes = by_preset(options, 2, 4, 16),
          .wide_networks = automatic ? by_preset(options, 12, 35, 70) : 0,
          .wide_size = by_preset(options, 6.0, 8.0, 11.0),
          .wide_steps = by_preset(options, 34, 51, 140),
          .noise_rounds = automatic ? by_preset(options, 3, 5, 6) : 0,
          .sampling = {automatic ? options.members.value_or(by_preset(options, 32, 128, 256)) : 0,
                       by_preset(options, 36, 192, 576)}};
}

Training training_of(const FitOptions& options) {
  Training training{.epochs = *options.epochs,
                    .alpha = *options.alpha,
                    .beta = *options.beta,
                    .single_prior = options.preset == Preset::paper};
  Schedule& schedule = training.schedule;
  schedule.curvature = {options.hessian == Hessian::exact, *options.eigenvalue_floor};
  schedule.update_every = *options.update_every;
  if (options.optimizer == OptimizerName::cg) {
    schedule.optimizer = Optimizer::conjugate_gradient;
    schedule.warm_up = std::max(schedule.warm_up, schedule.update_every);
  }
  return training;
}

Scoring scoring_of(const FitOptions& options) {
  Scoring scoring = options.preset == Preset::paper  ? kAsPrinted
                    : options.method == Method::grow ? kGrowthScoring
                                                     : Scoring{};
  scoring.fitness = options.fitness;
  if (options.method == Method::fixed) scoring.guarded = false;  // The user chose the shape.
  if (options.fitness == Fitness::sse) scoring.slack = 0;
  return scoring;
}

Evolution evolution_of(const FitOptions& options) {
  return {*options.population,
          *options.generations,
          *options.restarts,
          *options.crossover,
          *options.mutation,
          *options.elite,
          parse_activations(options.activations),
          options.restart_score == RestartScore::mean,
          options.preset == Preset::paper};
}

Growth growth_of(const FitOptions& options, int rows) {
  Growth growth{.lanes = effort_of(options).growth_lanes, .activations = parse_activations(options.activations)};
  const auto allows = [&](Activation activation) { return std::ranges::count(growth.activations, activation) > 0; };
  growth.waves = allows(Activation::sin);
  // A sine drawn at random seldom helps, so where there is a choice, sines start only from the periodogram.
  if (options.method == Method::grow && growth.activations.size() > 2) std::erase(growth.activations, Activation::sin);
  // Beside evolution, which tries them all, growth keeps to the first two.
  if (options.method != Method::grow && growth.activations.size() > 2) growth.activations.resize(2);
  if (options.sparsity) growth.sparsity = parse_sparsity(*options.sparsity, rows);
  return growth;
}

SparseGrowth sparse_growth_of(const FitOptions& options, int rows) {
  // Section 5 calls ln(N / 2) BIC. It is not, but it is the value behind the published results.
  return {.activations = parse_activations(options.activations),
          .sparsity = options.sparsity ? parse_sparsity(*options.sparsity, rows) : std::log(std::max(rows / 2.0, 1.0)),
          .starts = *options.restarts,
          .unit_steps = 5,
          .most_rounds = *options.epochs,
          .max_weights = options.max_weights.value_or(kMaxNetworkWeights)};
}

int max_weights_of(const FitOptions& options, int inputs, int outputs) {
  const int linear = (inputs + 1) * outputs;
  const int limit = options.max_weights.value_or(kMaxNetworkWeights);
  if (linear > limit) {
    throw InputError(fmt::format("even a linear model of {} inputs has {} weights, more than the limit of {}. {}",
                                 inputs, linear, limit,
                                 options.max_weights ? "Raise --max-weights." : "Choose fewer with --inputs."));
  }
  constexpr int kFewestUnits = 6;
  const int room = std::max(linear, kFewestUnits * (inputs + 1 + outputs) + outputs);
  return options.max_weights.value_or(std::min(limit, std::max(effort_of(options).search_weights, room)));
}

}  // namespace evinet
