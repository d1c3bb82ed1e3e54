#include "options/parsers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/parse.hpp"
#include "base/phrase.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "evinet/option_table.hpp"
#include "network/topology.hpp"

namespace evinet {
namespace {

Activation parse_activation(const char* option, std::string_view name) {
  if (const auto activation = activation_named(folded(name))) return *activation;
  throw InputError(phrase("{}: {} is not an activation.", Phrase::option(option), in_quotes(name)),
                   phrase("Choose from {}.", activation_names()));
}

}  // namespace

std::string activation_names() {
  std::string names;
  for (int index = 0; index < kActivationCount; ++index) {
    names += fmt::format("{}{}", index == 0 ? "" : ", ", activation_name(static_cast<Activation>(index)));
  }
  return names;
}

std::vector<Layer> parse_layers(std::string_view text) {
  if (text == "none") return {};
  const auto refuse = [&](std::string_view cause) {
    return InputError(phrase("{layers} is {}, but {}.", in_quotes(text), cause));
  };
  std::vector<Layer> layers;
  for (const std::string& item : split_list(text)) {
    const std::size_t colon = item.find(':');
    const std::optional<int> units = parse_exactly<int>(folded(item.substr(0, colon)));
    if (!units || *units < 1 || *units > kMaxNetworkWeights) {
      throw refuse(fmt::format("each layer needs 1 to {} units, as in 8:tanh,4:sin", kMaxNetworkWeights));
    }
    const bool named = colon != std::string::npos;
    layers.push_back({*units, named ? parse_activation("layers", item.substr(colon + 1)) : Activation::tanh});
  }
  if (layers.empty()) throw refuse("must list hidden layers, as in 8:tanh,4:sin, or be none");
  if (layers.size() > kMaxLayers - 2) throw refuse(fmt::format("the limit is {} hidden layers", kMaxLayers - 2));
  if (!is_valid(perceptron(0, layers, 1))) {
    throw refuse(fmt::format("the limit is {} weights in a network", kMaxNetworkWeights));
  }
  return layers;
}

std::vector<Activation> parse_activations(const std::vector<std::string>& names) {
  std::vector<Activation> activations;
  for (const std::string& name : names) {
    const Activation activation = parse_activation("activations", name);
    if (std::count(activations.begin(), activations.end(), activation) == 0) activations.push_back(activation);
  }
  return activations;
}

double parse_sparsity(std::string_view text, int rows) {
  if (text == "none") return 0;
  if (text == "aic") return 1;
  if (text == "bic") return std::log(rows) / 2;
  if (text == "ric") return std::log(rows);
  if (const auto number = parse_exactly<double>(text); number && *number >= 0) return *number;
  throw InputError(
      phrase("{sparsity} is {}, but must be none, aic, bic, ric or a number, 0 or more.", in_quotes(text)));
}

}  // namespace evinet
