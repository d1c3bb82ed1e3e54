#pragma once
#include <array>

#include "family/distribution.hpp"

namespace evinet::testing {

/// In the order of Law.
inline constexpr std::array kLawNames = {"student",           "log_student", "log_normal",   "gamma",
                                         "negative_binomial", "beta",        "beta_binomial"};

inline constexpr std::array kFittedLaws = {Law::student,           Law::log_normal, Law::gamma,
                                           Law::negative_binomial, Law::beta,       Law::beta_binomial};

inline const char* law_name(Law law) { return kLawNames.at(static_cast<std::size_t>(law)); }

/// Skewed noise of mean 0 and variance 1.
inline constexpr std::array<Bump, 2> kSkew = {{{0.75, -0.25, 0.5}, {0.25, 0.75, 1.75}}};

}  // namespace evinet::testing
