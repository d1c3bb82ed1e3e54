#pragma once
#include <vector>

#include "family/family.hpp"
#include "run/run.hpp"

namespace evinet {

/// For each input, the mean square by which the network's outputs move when that input's values are swapped among
/// the rows, as a share of the sum over all inputs. All are 0 for a constant network.
[[nodiscard]] std::vector<double> input_relevance(Run& run, const DataView& data, const Network& network);

/// The same for what a committee expects: the mean of its first few members and, by its share, that of some draws.
/// There is an entry for each feature of the encoding; a category that draws read has its own in its first.
[[nodiscard]] std::vector<double> input_relevance(Run& run, const TrainingSet& set, const Encoding& encoding,
                                                  const Committee& committee);

}  // namespace evinet
