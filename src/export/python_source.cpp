#include <fmt/format.h>

#include "embedded/sources.hpp"
#include "evinet/prediction.hpp"
#include "export/formats.hpp"
#include "export/source_text.hpp"
#include "model/predictive.hpp"
#include "network/topology.hpp"
#include "table/numbers.hpp"

namespace evinet {
namespace {

template <class Texts>
std::vector<std::string> python_literals(const Texts& texts) {
  std::vector<std::string> literals;
  literals.reserve(texts.size());
  for (const auto& text : texts) literals.push_back(python_literal(text));
  return literals;
}

std::string python_feature(const FlatModel& model, const FlatFeature& feature) {
  const std::vector numbers = {feature.imputed, feature.centre, feature.scale,
                               feature.minimum, feature.low,    feature.high};
  return fmt::format(R"(({}, "{}", {}, {}))", python_literal(model.inputs[feature.input].column->name),
                     feature.logarithm ? "logarithm" : kFeatureKindNames.at(static_cast<int>(feature.kind)),
                     feature.level, fmt::join(float_literals(numbers), ", "));
}

std::string python_network(const FlatNetwork& network) {
  std::string text =
      fmt::format("    {{\n        \"share\": {},\n        \"layers\": [\n", float_literal(network.share));
  for (const FlatLayer& layer : network.layers) {
    std::vector<std::string> links;
    for (const Link& link : network.links_of(layer)) {
      links.push_back(fmt::format("({}, {}, {})", link.from, link.to, float_literal(link.weight)));
    }
    text += fmt::format("            (\"{}\", {}, [\n{}\n            ]),\n", activation_name(layer.activation),
                        layer.end_slot - layer.first_slot, wrapped(links, 16));
  }
  text += "        ],\n        \"outputs\": [\n";
  for (const FlatOutput& output : network.outputs) {
    const std::vector numbers = {output.offset,       output.scale,  output.noise_factor,
                                 output.model_factor, output.lowest, output.highest};
    text += fmt::format("            ({}, [\n{}\n            ]),\n", fmt::join(float_literals(numbers), ", "),
                        wrapped(float_literals(output.noise), 16));
  }
  text += "        ],\n        \"posterior\": [\n";
  for (int row = 0; packed_index(row, 0) < network.posterior.size(); ++row) {
    const auto entries = std::span(network.posterior).subspan(packed_index(row, 0), row + 1);
    text += fmt::format("            ({}),\n", wrapped(float_literals(entries), 13).substr(13));
  }
  return text + "        ],\n    },\n";
}

}  // namespace

std::string python_source(const FlatModel& model) {
  const Encoding& encoding = *model.encoding;
  std::vector<std::string> inputs;
  std::vector<std::string> levels;
  for (const FlatInput& input : model.inputs) {
    if (!input.used) continue;
    const SourceColumn& column = *input.column;
    const std::string name = python_literal(column.name);
    inputs.push_back(fmt::format("    {}: \"{}\",", name, kColumnKindNames.at(static_cast<int>(column.kind))));
    if (column.levels.empty()) continue;
    levels.push_back(fmt::format("    {}: [\n{}\n    ],", name, wrapped(python_literals(column.levels), 8)));
  }
  std::vector<std::string> targets;
  std::vector<std::string> logarithmic;
  for (const Target& target : encoding.targets) {
    targets.push_back(python_literal(target.name));
    logarithmic.emplace_back(target.logarithm ? "True" : "False");
  }
  std::vector<std::string> features;
  features.reserve(model.features.size());
  for (const FlatFeature& feature : model.features) features.push_back(python_feature(model, feature));
  std::string networks;
  for (const FlatNetwork& network : model.networks) networks += python_network(network);

  return fill_template(embedded::kModelPython,
                       {{"regression", !encoding.classifies()},
                        {"inputs", fmt::format("{}", fmt::join(inputs, "\n"))},
                        {"targets", wrapped(targets, 4)},
                        {"classes", wrapped(python_literals(encoding.targets.front().classes), 4)},
                        {"level", float_literal(PredictOptions{}.level)},
                        {"degrees_of_freedom", std::to_string(model.degrees_of_freedom)},
                        {"variance_ratio", float_literal(model.variance_ratio)},
                        {"logarithmic", fmt::format("{}", fmt::join(logarithmic, ", "))},
                        {"sigma", model.sigma ? python_literal(model.inputs[*model.sigma].column->name) : "None"},
                        {"sigma_rms", float_literal(encoding.sigma_rms)},
                        {"moderation", float_literal(model.moderation)},
                        {"least_probability", float_literal(kLeastProbability)},
                        {"missing_in_capitals", python_literal(kMissingInCapitals)},
                        {"missing_words", wrapped(python_literals(kMissingWords), 4)},
                        {"missing_value_words", wrapped(python_literals(kMissingValueWords), 4)},
                        {"levels", fmt::format("{}", fmt::join(levels, "\n"))},
                        {"features", wrapped(features, 4)},
                        {"networks", networks}});
}

}  // namespace evinet
