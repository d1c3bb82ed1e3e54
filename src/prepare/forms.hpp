#pragma once
#include "prepare/pilot.hpp"
#include "run/noise_fit.hpp"

// The forms in which a numeric target can be fitted, and how a pilot does with each. kinds.cpp chooses among them.
namespace evinet {

struct Form {
  TargetKind kind = TargetKind::real;
  bool logarithm = false;
  double knee = 0;
  bool operator==(const Form&) const = default;
};

/// What a target's values allow, and the cell within which each is known.
struct Support {
  std::vector<Form> forms;
  double cell = 0;
  double variance = 0;
  bool below_one = false;
};

/// How a pilot predicts each row of its sample when that is left out.
struct Trial {
  double log_probability = kUnfit;  ///< Of the values' cells, which compares densities with probabilities.
  double squared_error = 0;
  double absolute_error = 0;
  double rows = 0;
  double leaks = 0;  ///< Rows whose 95% interval passes a bound that the target keeps.
  bool is_line = false;
  NoiseKind noise;
};

/// For the one target of `alone`. Real noise comes first, if it may be used, and a form with a knee after that without.
[[nodiscard]] Support support_of(const TrainingRows& alone, TargetKind given);

void set_form(TrainingRows& rows, int k, Form form);

/// With no rows if no pilot could be fitted, or if its mean cannot be trusted.
[[nodiscard]] Trial try_form(const Pilot& pilot, TrainingRows sample, Form form, const Support& support,
                             bool enlarged = false);

}  // namespace evinet
