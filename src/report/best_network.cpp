#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "export/formula.hpp"
#include "model/model_words.hpp"
#include "network/topology.hpp"
#include "report/plot.hpp"
#include "report/sections.hpp"

namespace evinet {
namespace {

constexpr int kUnitLabelLength = 16;
constexpr const char* kMixedHeading = "mixed";

constexpr Notation kHtmlNotation = {
    .name = [](std::string_view text) { return "<var>" + html_escaped(text) + "</var>"; },
    .helper = "<i>{}</i><sub>{}</sub>",
    .power = "{}×10<sup>{}{}</sup>",
    .digits = 4,
    .times = "·",
    .minus = "−",
    .wrap = " ",
    .function = &steps::Function::html,
    .log = "ln({})"};

Card formula_card(const FlatModel& model) {
  std::string markup = R"(<div class="scroll formula">)";
  for (const auto& [left, right] : equations(model, kHtmlNotation))
    markup += fmt::format("<p>{} = {}</p>\n", left, right);
  Notation plain = kHtmlNotation;
  plain.name = [](std::string_view text) { return std::string(text); };
  std::vector<std::string> notes = formula_notes(model, plain);
  notes.insert(notes.begin(), "In the columns' own units, rounded; evinet export --to formula gives every digit.");
  return {"Formula", {markup + "</div>"}, fmt::format("{}", fmt::join(notes, " ")), true};
}

/// The units that take part at one depth, drawn one above the other.
struct UnitColumn {
  std::string heading;
  std::vector<int> slots;
  std::vector<std::string> labels;  ///< The names of inputs and outputs, and the activations of hidden units.
};

std::vector<UnitColumn> unit_columns(const FlatModel& model, const FlatNetwork& network) {
  std::vector<bool> shown(network.slots(), false);
  for (const Link& link : network.links) shown[link.from] = true;
  std::vector<UnitColumn> columns(1);
  for (int index = 0; index < model.features.size(); ++index) {
    if (!shown[kBiasSlot + 1 + index]) continue;
    columns[0].slots.push_back(kBiasSlot + 1 + index);
    columns[0].labels.push_back(feature_name(*model.encoding, model.features[index].index));
  }
  std::vector<int> depths(network.slots(), 0);
  for (const FlatLayer& layer : network.layers) {
    const bool last = layer.first_slot == network.first_output();
    int depth = last ? static_cast<int>(columns.size()) : 1;
    for (const Link& link : network.links_of(layer)) depth = std::max(depth, depths[link.from] + 1);
    if (depth >= columns.size()) columns.resize(depth + 1);
    UnitColumn& column = columns[depth];
    const std::string name(layer.activation == Activation::identity ? "linear" : activation_name(layer.activation));
    for (int slot = layer.first_slot; slot < layer.end_slot; ++slot) {
      if (!shown[slot] && !last) continue;
      depths[slot] = depth;
      column.heading = column.slots.empty() || column.heading == name ? name : kMixedHeading;
      column.slots.push_back(slot);
      if (!last) column.labels.push_back(name);
    }
  }
  const Encoding& encoding = *model.encoding;
  const std::vector<std::string>& classes = encoding.targets.front().classes;
  if (encoding.classifies()) {
    columns.back().labels.assign(classes.end() - encoding.outputs(), classes.end());
    columns.back().heading = encoding.outputs() == 1 ? "logistic" : "softmax";
  } else {
    for (int k = 0; k < encoding.outputs(); ++k) {
      const std::string name = output_name(encoding, k);
      const LinkKind link = link_of(law_of(encoding, k));
      columns.back().labels.push_back(link == LinkKind::identity || encoding.targets[k].knee > 0
                                          ? name
                                          : (link == LinkKind::logit ? "logit(" : "ln(") + name + ")");
    }
  }
  std::erase_if(columns, [](const UnitColumn& column) { return column.slots.empty(); });
  return columns;
}

double label_room(const UnitColumn& column) {
  std::size_t longest = 0;
  for (const std::string& label : column.labels) longest = std::max(longest, label.size());
  return 16 + kCharacterWidth * static_cast<double>(std::clamp<std::size_t>(longest, 2, kUnitLabelLength));
}

struct UnitPlace {
  int column = 0;
  double x = 0;
  double y = 0;
};

std::string draw_links(const FlatNetwork& network, const std::vector<UnitPlace>& places) {
  double largest = 0;
  for (const Link& link : network.links)
    largest = std::max(largest, link.from == kBiasSlot ? 0 : std::fabs(link.weight));
  std::string svg;
  for (const Link& link : network.links) {
    if (link.from == kBiasSlot) continue;
    const UnitPlace& from = places[link.from];
    const UnitPlace& to = places[link.to];
    const double strength = std::sqrt(std::fabs(link.weight) / largest);
    // A shortcut bows, so that it does not seem to pass through the units between.
    const double bow = to.column > from.column + 1 ? (from.y < to.y ? -30 : 30) : 0;
    svg += fmt::format(
        R"(<path class="link {}" stroke-width="{:.1f}" opacity="{:.2f}" d="M{:.0f} {:.1f}Q{:.0f} {:.1f} {:.0f} {:.1f}"/>)",
        colour_class(link.weight > 0 ? 0 : 1), 0.4 + 2.4 * strength * strength, 0.2 + 0.7 * strength, from.x, from.y,
        (from.x + to.x) / 2, (from.y + to.y) / 2 + bow, to.x, to.y);
  }
  return svg;
}

Card drawing_card(const FlatModel& model) {
  const FlatNetwork network = simplified(model.networks.front());
  const std::vector<UnitColumn> columns = unit_columns(model, network);
  double tallest = 1;
  for (const UnitColumn& column : columns) tallest = std::max(tallest, static_cast<double>(column.slots.size()));
  const auto gaps = static_cast<double>(columns.size()) - 1;
  const double left = gaps > 0 ? label_room(columns.front()) : 120;
  const double width = std::max(350.0, left + label_room(columns.back()) + 54 * gaps);
  const double gap = (width - left - label_room(columns.back())) / std::max(gaps, 1.0);
  const double body = std::clamp(16 * tallest, std::min(50 * tallest + 20, 230.0), 1000.0);

  std::vector<UnitPlace> places(network.slots());
  std::string units;
  for (int index = 0; index < columns.size(); ++index) {
    const UnitColumn& column = columns[index];
    const double x = left + gap * index;
    const double spacing = body / static_cast<double>(column.slots.size());
    units += fmt::format(R"(<text x="{:.0f}" y="13" text-anchor="middle">{}</text>)", x, column.heading);
    for (int rank = 0; rank < column.slots.size(); ++rank) {
      const double y = 22 + spacing * (rank + 0.5);
      places[column.slots[rank]] = {index, x, y};
      units +=
          fmt::format(R"(<circle class="unit" cx="{:.0f}" cy="{:.1f}" r="{:.1f}"/>)", x, y, std::min(6.0, spacing / 3));
      const bool output = index + 1 == columns.size();
      if (spacing < 12 || (index > 0 && !output && column.heading != kMixedHeading)) continue;
      if (index > 0 && !output) {
        if (rank > 0 && column.labels[rank] == column.labels[rank - 1]) continue;
        units += fmt::format(R"(<text class="haloed" x="{:.0f}" y="{:.1f}" text-anchor="middle">{}</text>)", x, y - 10,
                             column.labels[rank]);
        continue;
      }
      units += fmt::format(R"(<text class="strong" x="{:.0f}" y="{:.1f}" text-anchor="{}"><title>{}</title>{}</text>)",
                           output ? x + 11 : x - 11, y + 4, output ? "start" : "end", html_escaped(column.labels[rank]),
                           html_escaped(shortened(column.labels[rank], kUnitLabelLength)));
    }
  }
  const Html key = draw_legend({{.label = "Positive weight"}, {.label = "Negative", .colour = 1}});
  return {
      "Network",
      {fmt::format(R"(<svg class="network" viewBox="0 0 {:.0f} {:.0f}" role="img" aria-label="Network">{}{}</svg>{})",
                   width, body + 28, draw_links(network, places), units, gaps > 0 ? key.markup : "")},
      gaps > 0 ? "Thicker lines are larger weights, on standardised inputs. Biases are not drawn."
               : "It reads no input, so it predicts a constant.",
      width > 480};
}

}  // namespace

Section network_section(const Model& model, const Summary& summary) {
  const FlatModel best = flatten(model.data(), 1);
  std::string introduction =
      fmt::format("The data determine {} of its {} weights. Its log evidence is {}.",
                  rounded_text(summary.effective_weights), summary.weights, rounded_text(summary.log_evidence));
  if (summary.has_committee) introduction += " It is shown alone here; the plots above are those of the committee.";
  return {"The best network", introduction, {drawing_card(best), formula_card(best)}};
}

}  // namespace evinet
