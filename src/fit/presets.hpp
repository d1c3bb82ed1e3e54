#pragma once
#include "evinet/options.hpp"
#include "search/evolve/evolve.hpp"
#include "search/grow/grow.hpp"
#include "search/sampler.hpp"
#include "search/sparse/sparse_growth.hpp"

// From options to the settings of each part of a fit. Each option's default is chosen in presets.cpp.
namespace evinet {

/// How much work a preset does where no option says. It is counted in rows, weights and steps, never by the clock.
struct Effort {
  int pilot_rows = 0;      ///< The sample on which logarithms, outliers and idle inputs are judged.
  int search_rows = 0;     ///< The sample on which growth and evolution run.
  int committee_rows = 0;  ///< The sample on which members are trained. The best network ends on all rows.
  int search_weights = 0;  ///< The default of --max-weights, unless the table is too wide for it.
  int members = 0;         ///< The default of --members, for a committee of trained networks.
  int growth_lanes = 0;
  int wide_networks = 0;  ///< Trained for the committee alone.
  double wide_size = 0;   ///< Their most weights, over the square root of the rows.
  int wide_steps = 0;
  int noise_rounds = 0;  ///< Of fitting the noise and retraining.
  Sampling sampling;     ///< For classes. No samples: the committee comes from the pool.
};

[[nodiscard]] Effort effort_of(const FitOptions& options);

// These take options that with_preset has filled in.
[[nodiscard]] Training training_of(const FitOptions& options);
[[nodiscard]] Scoring scoring_of(const FitOptions& options);
[[nodiscard]] Evolution evolution_of(const FitOptions& options);
[[nodiscard]] Growth growth_of(const FitOptions& options, int rows);
[[nodiscard]] SparseGrowth sparse_growth_of(const FitOptions& options, int rows);
/// --max-weights, or its default for a network of this many inputs and outputs. Throws InputError if it is too few.
[[nodiscard]] int max_weights_of(const FitOptions& options, int inputs, int outputs);

}  // namespace evinet
