#include "export/formula.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "export/formats.hpp"
#include "export/lowering.hpp"
#include "export/source_text.hpp"

namespace evinet {
namespace {

/// For a reader, each hidden unit of a network with more weights than this gets a line of its own.
constexpr int kMostLinksInPlace = 10;

class FormulaWriter {
 public:
  FormulaWriter(const FlatModel& model, const Notation& notation)
      : model_(model),
        notation_(notation),
        writer_(
            notation, [this](std::string_view name) { return new_symbol(name); },
            // Of numeric targets, only one fitted by its logarithm has a mean that depends on its variance.
            [&model](int k) { return model.encoding->classifies() || model.encoding->targets[k].logarithm; }) {
    for (const FlatFeature& feature : model.features) take_name(names_, symbol_name(model, feature));
    for (const FlatInput& input : model.inputs) take_name(names_, input.column->name);
    for (const Target& target : model.encoding->targets) names_.insert(target.name);
  }

  /// The lines for the uncertainty come first, and then those of the network without its idle weights.
  std::vector<Equation> write() {
    FlatModel shown = model_;
    if (!notation_.exact) shown.networks.front().posterior.clear();
    shown.group.reset();
    const LoweredModel lowered = lower(shown);
    steps::Known<Forms> known = uncertainty(lowered);
    if (model_.exposure) known[lowered.row.exposure] = {column(*model_.exposure)};
    Forms& outputs = known[lowered.members.front().outputs] = network_outputs();
    if (model_.encoding->classifies() && (outputs.size() > 1 || !lowered.uncertainty.empty())) {
      for (LinearForm& score : outputs) score = writer_.define("s", writer_.text(score));
    }
    const Forms& values = spelled(lowered.prediction, known, std::ref(writer_));
    const Target& first = model_.encoding->targets.front();
    const auto symbol = [&](int k) {
      return notation_.name(first.classes.empty() ? model_.encoding->targets[k].name
                                                  : take_name(names_, first.name + "_p_" + first.classes[k]));
    };
    if (first.classes.size() == 2) {
      writer_.lines.push_back({symbol(1), writer_.text(values[1])});
      writer_.lines.push_back({symbol(0), fmt::format("1 {} {}", notation_.minus, writer_.lines.back().left)});
    } else {
      for (int k = 0; k < values.size(); ++k) writer_.lines.push_back({symbol(k), writer_.text(values[k])});
    }
    return std::move(writer_.lines);
  }

 private:
  /// Under the name's first letter. No column has it.
  std::string new_symbol(std::string_view name) {
    const std::string_view letter = name.substr(0, 1);
    std::string symbol;
    do {
      symbol = filled(notation_.helper, letter, ++counts_[letter]);
    } while (names_.contains(symbol));
    return symbol;
  }

  [[nodiscard]] LinearForm column(int input) const {
    return LinearForm::of(notation_.name(model_.inputs[input].column->name));
  }

  /// Zeros, unless the formula is to give the mean.
  steps::Known<Forms> uncertainty(const LoweredModel& lowered) {
    steps::Known<Forms> known = {{lowered.row.features, features()}};
    if (model_.sigma)
      known[lowered.row.sigma] = {LinearForm().add(1 / model_.encoding->sigma_rms, column(*model_.sigma))};
    steps::Known<Forms> result;
    for (const steps::Value& value : lowered.uncertainty) {
      result[value] = gives_mean(model_, notation_) ? spelled(value, known, std::ref(writer_)) : Forms(value->size);
    }
    return result;
  }

  LinearForm activated(Activation activation, const LinearForm& sum) {
    const steps::Value input = steps::Step{};
    steps::Known<Forms> known = {{input, {sum}}};
    return spelled(activate(activation, input).value, known, std::ref(writer_))[0];
  }

  [[nodiscard]] LinearForm feature_form(const FlatFeature& feature) const {
    std::string symbol = notation_.name(symbol_name(model_, feature));
    if (feature.logarithm) symbol = filled(notation_.log, symbol);
    if (feature.kind == FeatureKind::level && !notation_.exact) symbol = '(' + symbol + ')';
    double origin = 0;
    if (std::fabs(feature.centre) > kMostSpreadsUncentred * feature.scale) {
      const int place = static_cast<int>(std::floor(std::log10(feature.scale)));
      origin = std::stod(fmt::format("{:.0f}e{}", feature.centre / std::pow(10.0, place), place));
      symbol =
          fmt::format("({} {} {})", symbol, origin > 0 ? notation_.minus : "+", writer_.number(std::fabs(origin), 0));
    }
    return {.terms = {{1 / feature.scale, symbol}},
            .constant = (origin - feature.centre) / feature.scale,
            .centred = origin != 0};
  }

  /// The constant and the features.
  [[nodiscard]] Forms features() const {
    Forms slots = {{.constant = 1}};
    for (const FlatFeature& feature : model_.features) slots.push_back(feature_form(feature));
    return slots;
  }

  /// A unit that several others read gets a line of its own, so that the text grows no faster than the network.
  Forms network_outputs() {
    const FlatNetwork network = simplified(model_.networks.front());
    std::vector<int> readers(network.slots());
    // SymPy is slow to nest functions, so a unit that feeds a hidden one counts as shared.
    for (const Link& link : network.links) readers[link.from] += link.to < network.first_output() ? 2 : 1;

    const int most_readers = notation_.exact || network.links.size() <= kMostLinksInPlace ? 1 : 0;

    Forms slots = features();
    slots.resize(network.slots());
    for (const FlatLayer& layer : network.layers) {
      for (const Link& link : network.links_of(layer)) slots[link.to].add(link.weight, slots[link.from]);
      for (int slot = layer.first_slot; slot < layer.end_slot; ++slot) {
        if (slots[slot].terms.empty()) {
          slots[slot].constant = activate(layer.activation, slots[slot].constant).value;
          continue;
        }
        slots[slot] = activated(layer.activation, slots[slot]);
        if (readers[slot] > most_readers) slots[slot] = writer_.define("h", writer_.text(slots[slot]));
      }
    }
    return {slots.begin() + network.first_output(), slots.end()};
  }

  const FlatModel& model_;
  const Notation& notation_;
  std::set<std::string> names_;
  std::map<std::string_view, int> counts_;
  EquationWriter writer_;
};

}  // namespace

std::vector<Equation> equations(const FlatModel& model, const Notation& notation) {
  return FormulaWriter(model, notation).write();
}

std::string symbol_name(const FlatModel& model, const FlatFeature& feature) {
  if (feature.kind == FeatureKind::number) return model.inputs[feature.input].column->name;
  // A column may itself be called "island=Dream".
  std::string name = feature_name(*model.encoding, feature.index);
  const auto is_taken = [&](const SourceColumn& column) { return column.name == name; };
  while (std::ranges::any_of(model.encoding->columns, is_taken)) name += '_';
  return name;
}

}  // namespace evinet
