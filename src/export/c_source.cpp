#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/words.hpp"
#include "embedded/sources.hpp"
#include "evinet/error.hpp"
#include "export/formats.hpp"
#include "export/source_text.hpp"
#include "model/predictive.hpp"

namespace evinet {
namespace {

/// Rows of the posterior factor that the template's squared_product takes at once.
constexpr int kBandRows = 8;

bool is_identifier_byte(unsigned char byte) { return byte == '_' || (byte < 128 && std::isalnum(byte) != 0); }

/// "Temp (°C)" gives Temp_C. A name without ASCII letters or digits gives `position`.
std::string identifier_part(std::string_view name, int position) {
  std::string part;
  bool gap = false;
  for (const char byte : name) {
    if (is_identifier_byte(byte)) part.append(gap && !part.empty() ? "_" : "").push_back(byte);
    gap = !is_identifier_byte(byte);
  }
  return part.empty() ? std::to_string(position) : part;
}

std::string c_array(std::string_view declaration, std::vector<std::string> items, std::string_view spare = {}) {
  if (!spare.empty()) items.emplace_back(spare);
  return fmt::format("{}[] = {{\n{}\n}};\n", declaration, wrapped(items, 2));
}

std::vector<std::string> output_names(const Encoding& encoding) {
  if (encoding.classifies()) return encoding.targets.front().classes;
  std::vector<std::string> names;
  names.reserve(encoding.targets.size());
  for (const Target& target : encoding.targets) names.push_back(target.name);
  return names;
}

std::string column_tables(const FlatModel& model, std::string_view prefix) {
  std::vector<std::string> inputs;
  std::vector<std::string> levels;
  for (const FlatInput& input : model.inputs) {
    for (int level = 0; level < input.column->levels.size(); ++level) {
      levels.push_back(fmt::format("{{{}, {}, {}}}", inputs.size(), level, c_literal(input.column->levels[level])));
    }
    inputs.push_back(c_literal(input.column->name));
  }
  std::vector<std::string> outputs = output_names(*model.encoding);
  for (std::string& name : outputs) name = c_literal(name);
  std::vector<std::string> features;
  features.reserve(model.features.size());
  for (const FlatFeature& feature : model.features) {
    const std::vector numbers = {feature.imputed, feature.centre, feature.scale,
                                 feature.minimum, feature.low,    feature.high};
    features.push_back(fmt::format("{{{}, {}, {}, {:d}, {}}}", feature.input, static_cast<int>(feature.kind),
                                   feature.level, feature.logarithm, fmt::join(float_literals(numbers), ", ")));
  }
  return c_array(fmt::format("const char *const {}_input_names", prefix), inputs, "0") +
         c_array(fmt::format("const char *const {}_output_names", prefix), outputs, "0") +
         c_array("static const struct level levels", levels, "{0}") +
         c_array("static const struct feature features", features, "{0}");
}

void append_bands(const FlatNetwork& network, std::vector<std::string>& entries) {
  const auto size = static_cast<int>(network.links.size());
  for (int first = 0; first < size; first += kBandRows) {
    for (int col = 0; col < std::min(first + kBandRows, size); ++col) {
      for (int row = first; row < first + kBandRows; ++row) {
        entries.push_back(row < size && col <= row ? float_literal(network.posterior[packed_index(row, col)]) : "0");
      }
    }
  }
}

std::string network_tables(const FlatModel& model) {
  std::vector<std::string> networks;
  std::vector<std::string> layers;
  std::vector<std::string> links;
  std::vector<std::string> posteriors;
  for (const FlatNetwork& network : model.networks) {
    networks.push_back(fmt::format("{{{}, {}, {}, {}, {}}}", float_literal(network.share), layers.size(),
                                   layers.size() + network.layers.size(), links.size(),
                                   network.posterior.empty() ? -1 : std::ssize(posteriors)));
    for (const FlatLayer& layer : network.layers) {
      layers.push_back(fmt::format("{{{}, {}, {}, {}, {}}}", static_cast<int>(layer.activation), layer.first_slot,
                                   layer.end_slot, layer.first_link, layer.end_link));
    }
    for (const Link& link : network.links) {
      links.push_back(fmt::format("{{{}, {}, {}}}", link.from, link.to, float_literal(link.weight)));
    }
    if (!network.posterior.empty()) append_bands(network, posteriors);
  }
  return c_array("static const struct network networks", std::move(networks)) +
         c_array("static const struct layer layers", std::move(layers)) +
         c_array("static const struct link links", std::move(links), "{0}") +
         c_array("static const double posteriors", std::move(posteriors), "0");
}

std::string regression_tables(const FlatModel& model) {
  std::vector<std::string> logarithmic;
  logarithmic.reserve(model.encoding->targets.size());
  for (const Target& target : model.encoding->targets) logarithmic.emplace_back(target.logarithm ? "1" : "0");
  std::vector<std::string> outputs;
  std::vector<double> noise;
  for (const FlatNetwork& network : model.networks) {
    for (const FlatOutput& output : network.outputs) {
      const std::vector numbers = {output.offset,       output.scale,  output.noise_factor,
                                   output.model_factor, output.lowest, output.highest};
      outputs.push_back(
          fmt::format("{{{}, {}, {}}}", fmt::join(float_literals(numbers), ", "), noise.size(), output.noise.size()));
      noise.insert(noise.end(), output.noise.begin(), output.noise.end());
    }
  }
  return c_array("static const int logarithmic", logarithmic) + c_array("static const struct output outputs", outputs) +
         c_array("static const double noise", float_literals(noise));
}

}  // namespace

std::string c_source(const FlatModel& model, std::string_view prefix) {
  if (prefix.empty() || !std::ranges::all_of(prefix, is_identifier_byte) || std::isalpha(prefix.front()) == 0) {
    throw InputError(
        fmt::format("The prefix {} cannot start a name in C. Use a letter, then letters, digits and underscores.",
                    in_quotes(prefix)));
  }
  std::string capitals(prefix);
  for (char& letter : capitals) letter = static_cast<char>(std::toupper(letter));

  UniqueNames names;
  std::string indices;
  for (int position = 0; const FlatInput& input : model.inputs) {
    indices += fmt::format("  {}_IN_{}, /* {} */\n", capitals,
                           names.take(identifier_part(input.column->name, position++)), input_meaning(input));
  }
  int most_slots = 1;
  std::size_t most_links = 1;
  for (const FlatNetwork& network : model.networks) {
    most_slots = std::max(most_slots, network.slots());
    if (!network.posterior.empty()) most_links = std::max(most_links, network.links.size());
  }
  const bool regression = !model.encoding->classifies();
  const std::string sigma = model.sigma ? fmt::format("isnan(inputs[{0}]) ? 1 : inputs[{0}] / {1}", *model.sigma,
                                                      float_literal(model.encoding->sigma_rms))
                                        : "1";
  const std::size_t count = model.networks.size();
  return fill_template(
      replaced(replaced(embedded::kModelC, "EVINET_", capitals + "_"), "evinet_", std::string(prefix) + "_"),
      {{"description", count == 1 ? std::string("one network") : fmt::format("a committee of {} networks", count)},
       {"regression", regression},
       {"input_indices", indices},
       {"output_count", std::to_string(output_names(*model.encoding).size())},
       {"output_noun", std::string(regression ? "targets" : "classes")},
       {"feature_count", std::to_string(model.features.size())},
       {"network_count", std::to_string(count)},
       {"network_outputs", std::to_string(model.encoding->outputs())},
       {"most_slots", std::to_string(most_slots)},
       {"most_links", std::to_string(most_links)},
       {"variance_ratio", float_literal(model.variance_ratio)},
       {"sigma", sigma},
       {"moderation", float_literal(model.moderation)},
       {"least_probability", float_literal(kLeastProbability)},
       {"tables",
        column_tables(model, prefix) + network_tables(model) + (regression ? regression_tables(model) : "")}});
}

}  // namespace evinet
