#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "rules/topology.hpp"

// Options whose text has a grammar of its own. Each parser throws InputError for text that breaks it.
namespace evinet {

/// Hidden layers from "8:tanh,4:sin", for perceptron(). A bare number is a tanh layer; "none" is no layer at all.
[[nodiscard]] std::vector<Layer> parse_layers(std::string_view text);

/// The named activations in the given order, each once.
[[nodiscard]] std::vector<Activation> parse_activations(const std::vector<std::string>& names);

/// The sparsity parameter c of Tzikas and Likas: 0 for "none", 1 for "aic", ln(rows) / 2 for "bic", ln(rows) for
/// "ric", or the number given.
[[nodiscard]] double parse_sparsity(std::string_view text, int rows);

/// "identity, logistic, ...".
[[nodiscard]] std::string activation_names();

}  // namespace evinet
