#pragma once
#include <span>
#include <vector>

#include "backend/backend.hpp"
#include "rules/random.hpp"

namespace evinet::testing {

/// Data, and a network with weights to run on them.
struct Problem {
  DataView data;
  Network network;
};

Matrix random_matrix(int rows, int cols, Random& random);

/// Random inputs, and targets that depend on them smoothly, with noise of sd 0.1 in regression.
DataView smooth_data(int rows, int inputs, int outputs, Likelihood likelihood, Random& random);

/// A random layer graph with shortcuts and any activations, on a ragged number of rows. The seed also decides the
/// likelihood, and whether there are noise weights, several prior groups and held weights.
Problem random_problem(std::uint64_t seed);

/// One tanh layer on smooth_data, ready to train from a seed.
TrainJob perceptron_job(int rows, int inputs, int hidden, std::uint64_t seed, Likelihood likelihood = {});

/// |actual - expected| / |expected|, or infinity if the sizes differ.
double relative_error(std::span<const double> actual, std::span<const double> expected);

}  // namespace evinet::testing
