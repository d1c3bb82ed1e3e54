#include "export/formula.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "export/formats.hpp"
#include "export/source_text.hpp"

namespace evinet {
namespace {

/// For a reader, each hidden unit of a network with more weights than this gets a line of its own.
constexpr int kMostLinksInPlace = 10;
/// A column whose mean lies more standard deviations than this from zero is centred.
constexpr double kMostSpreadsUncentred = 20;

/// A constant plus multiples of expressions.
struct LinearForm {
  std::vector<std::pair<double, std::string>> terms;
  double constant = 0;
  bool centred = false;  ///< Whether a term is a column less its centre.

  void add(double factor, const LinearForm& other) {
    if (factor == 0) return;
    for (const auto& [coefficient, text] : other.terms) terms.emplace_back(factor * coefficient, text);
    constant += factor * other.constant;
    centred = centred || other.centred;
  }
};

LinearForm term(std::string text) { return {.terms = {{1, std::move(text)}}}; }

std::string applied(std::string_view pattern, std::string_view argument) { return replaced(pattern, "@", argument); }

/// Whether predictions depend on the posterior variance, as well as on the network's outputs.
bool needs_variance(const FlatModel& model, int output) {
  return model.encoding->classifies() ? !model.networks.front().posterior.empty()
                                      : model.encoding->targets[output].logarithm;
}

class FormulaWriter {
 public:
  FormulaWriter(const FlatModel& model, const Notation& notation) : model_(model), notation_(notation) {
    for (const FlatFeature& feature : model.features) names_.take(symbol_name(model, feature));
    for (const FlatInput& input : model.inputs) names_.take(input.column->name);
    for (const FlatFeature& feature : model.features) symbols_.insert(notation.name(symbol_name(model, feature)));
    for (const FlatInput& input : model.inputs) symbols_.insert(notation.name(input.column->name));
    for (const Target& target : model.encoding->targets) symbols_.insert(notation.name(target.name));
  }

  std::vector<Equation> write() {
    const std::vector<std::string> variances = variance_lines();
    const std::vector<LinearForm> outputs = network_outputs();
    if (model_.encoding->classifies()) {
      class_lines(outputs, variances);
      return std::move(lines_);
    }
    for (int k = 0; k < outputs.size(); ++k) {
      const FlatOutput& flat = model_.networks.front().outputs[k];
      const Target& target = model_.encoding->targets[k];
      LinearForm location{.constant = flat.offset};
      location.add(flat.scale, outputs[k]);
      if (!variances[k].empty()) location.add(0.5, term(variances[k]));
      const std::string right = target.logarithm ? applied(notation_.exp, exponent(location)) : text(location);
      lines_.push_back({notation_.name(target.name), right});
    }
    return std::move(lines_);
  }

 private:
  [[nodiscard]] std::string text(const LinearForm& form) const {
    std::string result;
    int count = 0;
    const auto append = [&](double coefficient, const std::string& factor) {
      if (count > 0) result.append(count % 3 == 0 ? notation_.wrap : " ");
      if (count > 0 || coefficient < 0) result.append(coefficient < 0 ? notation_.minus : "+");
      if (count++ > 0) result += ' ';
      if (factor.empty() || std::fabs(coefficient) != 1) {
        result.append(notation_.number(std::fabs(coefficient), notation_.digits));
        if (!factor.empty()) result.append(notation_.times);
      }
      result += factor;
    };
    for (const auto& [coefficient, factor] : form.terms) append(coefficient, factor);
    if (form.constant != 0 || count == 0) append(form.constant, "");
    return result;
  }

  [[nodiscard]] std::string activated(Activation activation, const std::string& argument) const {
    return applied(notation_.activations.at(static_cast<int>(activation)), argument);
  }
  [[nodiscard]] std::string bracketed(const LinearForm& form) const {
    return activated(Activation::identity, text(form));
  }

  /// Adds an equation for a new symbol, which no column has, and returns that symbol.
  std::string define(std::string_view letter, std::string right) {
    std::string symbol;
    do {
      symbol = notation_.helper(letter, ++counts_[letter]);
    } while (symbols_.contains(symbol));
    lines_.push_back({symbol, std::move(right)});
    return symbol;
  }

  /// SymPy turns exp(a*(t - c)) into exp(-a*c)*exp(a*t), which overflows a double, so such a sum is named first.
  std::string exponent(const LinearForm& form) {
    return notation_.exact && form.centred ? define("z", text(form)) : text(form);
  }

  std::string unit_value(Activation activation, const LinearForm& sum) {
    const bool exponential = activation == Activation::logistic || activation == Activation::softplus;
    return activated(activation, exponential ? exponent(sum) : text(sum));
  }

  [[nodiscard]] LinearForm feature_form(const FlatFeature& feature) const {
    std::string symbol = notation_.name(symbol_name(model_, feature));
    if (feature.logarithm) symbol = applied(notation_.log, symbol);
    if (feature.kind == FeatureKind::level && !notation_.exact) symbol = activated(Activation::identity, symbol);
    double origin = 0;
    if (std::fabs(feature.centre) > kMostSpreadsUncentred * feature.scale) {
      const int place = static_cast<int>(std::floor(std::log10(feature.scale)));
      origin = std::stod(fmt::format("{:.0f}e{}", feature.centre / std::pow(10.0, place), place));
      symbol = activated(Activation::identity, fmt::format("{} {} {}", symbol, origin > 0 ? notation_.minus : "+",
                                                           notation_.number(std::fabs(origin), 0)));
    }
    return {.terms = {{1 / feature.scale, symbol}},
            .constant = (origin - feature.centre) / feature.scale,
            .centred = origin != 0};
  }

  /// The constant and the features, and room for the units.
  [[nodiscard]] std::vector<LinearForm> first_slots(const FlatNetwork& network) const {
    std::vector<LinearForm> slots = {{.constant = 1}};
    for (const FlatFeature& feature : model_.features) slots.push_back(feature_form(feature));
    slots.resize(network.slots());
    return slots;
  }

  /// A unit that several others read gets a line of its own, so that the text grows no faster than the network.
  std::vector<LinearForm> network_outputs() {
    const FlatNetwork network = simplified(model_.networks.front());
    std::vector<int> readers(network.slots());
    // SymPy is slow to nest functions, so a unit that feeds a hidden one counts as shared.
    for (const Link& link : network.links) readers[link.from] += link.to < network.first_output() ? 2 : 1;

    const int most_readers = notation_.exact || network.links.size() <= kMostLinksInPlace ? 1 : 0;

    std::vector<LinearForm> slots = first_slots(network);
    for (const FlatLayer& layer : network.layers) {
      for (const Link& link : network.links_of(layer)) slots[link.to].add(link.weight, slots[link.from]);
      for (int slot = layer.first_slot; slot < layer.end_slot; ++slot) {
        const bool linear = layer.activation == Activation::identity;
        if (slots[slot].terms.empty()) {
          slots[slot].constant = activate(layer.activation, slots[slot].constant).value;
        } else if (readers[slot] > most_readers) {
          slots[slot] = term(define("h", linear ? text(slots[slot]) : unit_value(layer.activation, slots[slot])));
        } else if (!linear) {
          slots[slot] = term(unit_value(layer.activation, slots[slot]));
        }
      }
    }
    return {slots.begin() + network.first_output(), slots.end()};
  }

  void class_lines(const std::vector<LinearForm>& outputs, const std::vector<std::string>& variances) {
    const Target& target = model_.encoding->targets.front();
    const auto probability = [&](int k) {
      return notation_.name(names_.take(target.name + "_p_" + target.classes[k]));
    };
    const auto shrunk = [&](const std::string& logit, int k) {
      return fmt::format("({})/sqrt(1 + {})", logit, variances[k]);
    };
    if (outputs.size() == 1) {
      const std::string logit = variances[0].empty() ? exponent(outputs[0]) : shrunk(define("s", text(outputs[0])), 0);
      lines_.push_back({probability(1), activated(Activation::logistic, logit)});
      lines_.push_back({probability(0), fmt::format("1 {} {}", notation_.minus, lines_.back().left)});
      return;
    }
    std::vector<std::string> scores;
    scores.reserve(outputs.size());
    for (const LinearForm& output : outputs) scores.push_back(define("s", text(output)));
    const std::string mean = fmt::format("({})/{}", fmt::join(scores, " + "), scores.size());
    LinearForm total;
    for (int k = 0; k < scores.size(); ++k) {
      if (!variances[k].empty()) scores[k] = define("t", shrunk(scores[k] + " - " + mean, k));
      total.add(1, term(applied(notation_.exp, scores[k])));
    }
    for (int k = 0; k < scores.size(); ++k) {
      lines_.push_back({probability(k), total.terms[k].second + "/" + bracketed(total)});
    }
  }

  // The rest writes the variance, and only in SymPy's notation.

  /// For each output the symbol of its variance, or nothing if none is needed.
  std::vector<std::string> variance_lines() {
    constexpr std::array<std::string_view, kActivationCount> kSlopes = {
        "1", "1/(2 + 2*cosh(@))", "(1 - tanh(@)**2)", "(-2*@*exp(-@**2))", "cos(@)", "(-sin(@))", "1/(1 + exp(-@))"};
    const FlatNetwork& network = model_.networks.front();
    std::vector<std::string> variances(model_.encoding->outputs());
    std::vector<LinearForm> slots;
    std::vector<std::string> slopes(network.slots());
    for (int k = 0; notation_.exact && k < variances.size(); ++k) {
      if (!needs_variance(model_, k)) continue;
      if (slots.empty()) {
        slots = first_slots(network);
        for (const FlatLayer& layer : network.layers) {
          for (const Link& link : network.links_of(layer)) slots[link.to].add(link.weight, slots[link.from]);
          for (int slot = layer.first_slot; slot < layer.end_slot; ++slot) {
            const std::string sum = define("z", text(slots[slot]));
            slots[slot] =
                term(layer.activation == Activation::identity ? sum : define("a", activated(layer.activation, sum)));
            slopes[slot] = applied(kSlopes.at(static_cast<int>(layer.activation)), sum);
          }
        }
      }
      LinearForm variance;
      const LinearForm posterior = posterior_variance(k, slots, slopes);
      if (model_.encoding->classifies()) {
        variance.add(model_.moderation, posterior);
      } else {
        variance.add(model_.variance_ratio * network.outputs[k].model_factor, posterior);
        variance.add(model_.variance_ratio * network.outputs[k].noise_factor, noise(network.outputs[k], slots));
      }
      variances[k] = define("v", text(variance));
    }
    return variances;
  }

  /// SymPy reads a chain of n additions in time n^2, and this form in time n.
  [[nodiscard]] static std::string long_sum(const LinearForm& form) {
    std::string arguments;
    for (const auto& [coefficient, factor] : form.terms) arguments += fmt::format("{}*{}, ", coefficient, factor);
    return "Add(" + arguments + "0)";
  }

  /// |M g|^2.
  LinearForm posterior_variance(int output, const std::vector<LinearForm>& slots,
                                const std::vector<std::string>& slopes) {
    const FlatNetwork& network = model_.networks.front();
    if (network.posterior.empty()) return {};
    const int count = model_.encoding->outputs();
    std::vector<LinearForm> deltas(network.slots());
    for (int k = 0; k < count; ++k) {
      deltas[network.first_output() + k].constant = contrast(model_.likelihood, count, output, k);
    }
    for (auto layer = network.layers.rbegin(); layer != network.layers.rend(); ++layer) {
      for (int slot = layer->first_slot; slot < layer->end_slot; ++slot) {
        if (layer->activation != Activation::identity || !deltas[slot].terms.empty()) {
          deltas[slot] = term(define("d", bracketed(deltas[slot]) + "*" + slopes[slot]));
        }
      }
      for (const Link& link : network.links_of(*layer)) deltas[link.from].add(link.weight, deltas[link.to]);
    }
    std::vector<LinearForm> gradient;
    LinearForm sum;
    for (int row = 0; row < network.links.size(); ++row) {
      const Link& link = network.links[row];
      gradient.push_back(term(define("g", bracketed(deltas[link.to]) + "*" + bracketed(slots[link.from]))));
      LinearForm tangent;
      for (int col = 0; col <= row; ++col) tangent.add(network.posterior[packed_index(row, col)], gradient[col]);
      sum.add(1, term(define("m", long_sum(tangent)) + "**2"));
    }
    return sum;
  }

  LinearForm noise(const FlatOutput& output, const std::vector<LinearForm>& slots) {
    LinearForm sum;
    for (int slot = 0; slot < output.noise.size(); ++slot) sum.add(output.noise[slot], slots[slot]);
    std::string variance =
        sum.terms.empty()
            ? fmt::format("exp({})", clamped(sum.constant, output.lowest, output.highest))
            : fmt::format("exp(Min(Max({}, {}), {}))", define("z", text(sum)), output.lowest, output.highest);
    if (model_.sigma) {
      variance += fmt::format("*({}/{})**2", notation_.name(model_.inputs[*model_.sigma].column->name),
                              model_.encoding->sigma_rms);
    }
    return term(variance);
  }

  const FlatModel& model_;
  const Notation& notation_;
  UniqueNames names_;
  std::set<std::string> symbols_;
  std::map<std::string_view, int> counts_;
  std::vector<Equation> lines_;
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

std::vector<std::string> formula_notes(const FlatModel& model, const Notation& notation) {
  std::vector<bool> shown(model.networks.front().slots());
  for (const Link& link : simplified(model.networks.front()).links) shown[link.from] = true;
  std::vector<std::string> notes;
  std::vector<std::string> stand_ins;
  bool indicators = false;
  for (int index = 0; index < model.features.size(); ++index) {
    if (!shown[kBiasSlot + 1 + index]) continue;
    const FlatFeature& feature = model.features[index];
    const FlatInput& input = model.inputs[feature.input];
    const std::string symbol = notation.name(symbol_name(model, feature));
    indicators = indicators || feature.kind != FeatureKind::number;
    if (feature.kind == FeatureKind::number && input.column->kind != ColumnKind::number) {
      notes.push_back(fmt::format("{} is in {}.", symbol, input_meaning(input)));
    }
    if (feature.kind != FeatureKind::missing && input.column->missing > 0) {
      const double value = feature.logarithm ? std::exp(feature.imputed) : feature.imputed;
      // Rounding must not cost a timestamp its place in the range.
      const bool rounds = notation.digits > 0 && std::fabs(feature.centre) <= kMostSpreadsUncentred * feature.scale;
      stand_ins.push_back(rounds ? fmt::format("{} = {:.{}g}", symbol, value, notation.digits)
                                 : fmt::format("{} = {}", symbol, value));
    }
  }
  if (indicators) notes.emplace_back("A symbol such as column=level or missing(column) is 1 where that holds, else 0.");
  if (!stand_ins.empty()) notes.push_back(fmt::format("For a missing value use {}.", fmt::join(stand_ins, ", ")));

  bool variance = false;
  for (int k = 0; k < model.encoding->outputs(); ++k) variance = variance || needs_variance(model, k);
  if (!variance) return notes;
  if (notation.exact) {
    notes.emplace_back("The lines up to the last v give the uncertainty, on which this prediction also depends.");
    notes.emplace_back("With each v set to 0, the lines after them give the network alone.");
  } else if (model.encoding->classifies()) {
    notes.emplace_back("Predictions move these probabilities toward even odds where the weights are uncertain.");
  } else {
    notes.emplace_back(
        "A target written as an exponential is given by its median, which lies a little below its mean.");
  }
  return notes;
}

}  // namespace evinet
