#pragma once
#include "prepare/training_rows.hpp"
#include "run/run.hpp"

namespace evinet {

/// Gives a short table's lone real target errors that grow with it, if its replicates show that. Says whether they do.
bool find_growing_noise(TrainingRows& rows);

/// Sets how much each row counts, and which rows share an error. Unless `detects`, only the columns of weights and
/// groups are read. Otherwise one of each set of copies is kept, and readings of one specimen become a group.
void find_dependence(Run& run, TrainingRows& rows, bool detects);

/// Puts the rows in random order. A few rows of each group stay together, so that a sample shows both how groups
/// differ and how their rows do.
void shuffle_rows(TrainingRows& rows, std::uint64_t seed);

/// Throws InputError unless one function could pass through all the rows.
void require_exact(const TrainingRows& rows);

}  // namespace evinet
