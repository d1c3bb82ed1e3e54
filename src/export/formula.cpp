#include "export/formula.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>
#include <stdexcept>

#include "export/formats.hpp"
#include "export/lowering.hpp"
#include "export/source_text.hpp"

namespace evinet {
namespace {

/// For a reader, each hidden unit of a network with more weights than this gets a line of its own.
constexpr int kMostLinksInPlace = 10;

/// A constant plus multiples of expressions.
struct LinearForm {
  std::vector<std::pair<double, std::string>> terms;
  double constant = 0;
  bool centred = false;  ///< Whether a term is a column less its centre.

  LinearForm& add(double factor, const LinearForm& other) {
    if (factor == 0) return *this;
    for (const auto& [coefficient, text] : other.terms) terms.emplace_back(factor * coefficient, text);
    constant += factor * other.constant;
    centred = centred || other.centred;
    return *this;
  }
};

LinearForm term(std::string text) { return {.terms = {{1, std::move(text)}}}; }

using Forms = std::vector<LinearForm>;

class FormulaWriter {
 public:
  FormulaWriter(const FlatModel& model, const Notation& notation) : model_(model), notation_(notation) {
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
      for (LinearForm& score : outputs) score = term(define("s", text(score)));
    }
    const Forms& values = spelled(lowered.prediction, known, std::ref(*this));
    const Target& first = model_.encoding->targets.front();
    const auto symbol = [&](int k) {
      return notation_.name(first.classes.empty() ? model_.encoding->targets[k].name
                                                  : take_name(names_, first.name + "_p_" + first.classes[k]));
    };
    if (first.classes.size() == 2) {
      lines_.push_back({symbol(1), text(values[1])});
      lines_.push_back({symbol(0), fmt::format("1 {} {}", notation_.minus, lines_.back().left)});
    } else {
      for (int k = 0; k < values.size(); ++k) lines_.push_back({symbol(k), text(values[k])});
    }
    return std::move(lines_);
  }

  /// A step with a name gets lines of its own, under the name's first letter, except for its constants.
  Forms operator()(const steps::Step& step, const std::vector<Forms>& arguments) {
    Forms forms = unnamed(step, arguments);
    for (LinearForm& form : forms) {
      if (!step.name.empty() && !form.terms.empty()) form = term(define(step.name.substr(0, 1), text(form)));
    }
    return forms;
  }

 private:
  /// Of a value that is not negative.
  [[nodiscard]] std::string number(double value, int digits) const {
    std::string text = digits == 0 ? fmt::format("{}", value) : fmt::format("{:.{}g}", value, digits);
    const std::size_t mark = text.find('e');
    if (mark == std::string::npos || notation_.power.empty()) return text;
    const int power = std::stoi(text.substr(mark + 1));
    return filled(notation_.power, text.substr(0, mark), power < 0 ? notation_.minus : "", std::abs(power));
  }

  [[nodiscard]] std::string text(const LinearForm& form) const {
    std::string result;
    int count = 0;
    const auto append = [&](double coefficient, const std::string& factor) {
      if (count > 0) result.append(count % 3 == 0 ? notation_.wrap : " ");
      if (count > 0 || coefficient < 0) result.append(coefficient < 0 ? notation_.minus : "+");
      if (count++ > 0) result += ' ';
      if (factor.empty() || std::fabs(coefficient) != 1) {
        result.append(number(std::fabs(coefficient), notation_.digits));
        if (!factor.empty()) result.append(notation_.times);
      }
      result += factor;
    };
    for (const auto& [coefficient, factor] : form.terms) append(coefficient, factor);
    if (form.constant != 0 || count == 0) append(form.constant, "");
    return result;
  }

  [[nodiscard]] std::string bracketed(const LinearForm& form) const { return '(' + text(form) + ')'; }

  [[nodiscard]] std::string factor(const LinearForm& form) const {
    const bool lone = form.terms.size() == 1 && form.terms[0].first == 1 && form.constant == 0;
    return lone ? text(form) : bracketed(form);
  }

  [[nodiscard]] LinearForm column(int input) const { return term(notation_.name(model_.inputs[input].column->name)); }

  /// Adds an equation for a new symbol, which no column has, and returns that symbol.
  std::string define(std::string_view letter, std::string right) {
    std::string symbol;
    do {
      symbol = filled(notation_.helper, letter, ++counts_[letter]);
    } while (names_.contains(symbol));
    lines_.push_back({symbol, std::move(right)});
    return symbol;
  }

  LinearForm function(const steps::Function& function, const Forms& arguments) {
    const LinearForm& x = arguments.front();
    const LinearForm& y = arguments.back();
    if (&function == &steps::kAdd || &function == &steps::kSubtract) {
      return LinearForm(x).add(&function == &steps::kAdd ? 1 : -1, y);
    }
    if (&function == &steps::kDivide) return term(bracketed(x) + '/' + bracketed(y));
    if (&function == &steps::kMultiply) {
      if (x.terms.empty()) return LinearForm().add(x.constant, y);
      if (y.terms.empty()) return LinearForm().add(y.constant, x);
      return term(factor(x).append(notation_.times) + factor(y));
    }
    std::vector<std::string> texts = texts_of(arguments, [&](const LinearForm& form) { return text(form); });
    // SymPy turns exp(a*(t - c)) into exp(-a*c)*exp(a*t), which overflows a double, so such a sum is named first.
    if (notation_.exact && x.centred && function.sympy.find("exp(") != std::string::npos)
      texts[0] = define("z", texts[0]);
    return term(filled_from(function.*notation_.function, texts));
  }

  /// Of two classes only the second is written.
  Forms softmax(Forms logits) {
    if (logits.size() == 2) return {{}, function(steps::kLogistic, {logits[1].add(-1, logits[0])})};
    LinearForm total;
    for (LinearForm& logit : logits) total.add(1, logit = function(steps::kExp, {logit}));
    for (LinearForm& odds : logits) odds = term(text(odds) + '/' + bracketed(total));
    return logits;
  }

  /// SymPy reads a chain of n additions in time n^2, and Add in time n.
  LinearForm squared_norm(const std::vector<double>& triangle, const Forms& x) {
    LinearForm sum;
    for (int row = 0; row < x.size(); ++row) {
      std::string terms;
      for (int col = 0; col <= row; ++col)
        terms += fmt::format("{}*{}, ", triangle[packed_index(row, col)], text(x[col]));
      sum.add(1, term(define("m", "Add(" + terms + "0)") + "**2"));
    }
    return sum;
  }

  Forms unnamed(const steps::Step& step, const std::vector<Forms>& arguments) {
    Forms forms(step.size);
    switch (step.kind) {
      case steps::Kind::input:
      case steps::Kind::lookup:
        throw std::logic_error("An exported program lacks an input.");
      case steps::Kind::product:
      case steps::Kind::dense:
      case steps::Kind::each_row:
      case steps::Kind::nearest:
        throw std::logic_error("A formula cannot hold training rows.");
      case steps::Kind::literal:
      case steps::Kind::numbers:
        for (int k = 0; k < step.size; ++k) forms[k].constant = step.numbers[k];
        break;
      case steps::Kind::function:
        for (int k = 0; k < step.size; ++k) {
          Forms entries;
          for (const Forms& argument : arguments) entries.push_back(argument[k % argument.size()]);
          forms[k] = function(*step.function, entries);
        }
        break;
      case steps::Kind::join:
        forms.clear();
        for (const Forms& argument : arguments) forms.insert(forms.end(), argument.begin(), argument.end());
        break;
      case steps::Kind::pick:
        for (int k = 0; k < step.size; ++k) forms[k] = arguments[0][step.indices[k]];
        break;
      case steps::Kind::linear:
        for (const Link& link : step.links) forms[link.to].add(link.weight, arguments[0][link.from]);
        break;
      case steps::Kind::squared_norm:
        return {squared_norm(step.numbers, arguments[0])};
      case steps::Kind::softmax:
        return softmax(arguments[0]);
      case steps::Kind::loop:
        for (int k = 0; k < step.size; ++k) {
          // Of numeric targets, only one fitted by its logarithm has a mean that depends on its variance.
          if (!model_.encoding->classifies() && !model_.encoding->targets[k].logarithm) continue;
          Forms unit(step.size);
          unit[k].constant = 1;
          forms[k] = spelled_body(step, unit, arguments, std::ref(*this))[0];
        }
    }
    return forms;
  }

  /// Zeros, unless the notation is exact.
  steps::Known<Forms> uncertainty(const LoweredModel& lowered) {
    steps::Known<Forms> known = {{lowered.row.features, features()}};
    if (model_.sigma)
      known[lowered.row.sigma] = {LinearForm().add(1 / model_.encoding->sigma_rms, column(*model_.sigma))};
    steps::Known<Forms> result;
    for (const steps::Value& value : lowered.uncertainty) {
      result[value] = notation_.exact ? spelled(value, known, std::ref(*this)) : Forms(value->size);
    }
    return result;
  }

  LinearForm activated(Activation activation, const LinearForm& sum) {
    const steps::Value input = steps::Step{};
    steps::Known<Forms> known = {{input, {sum}}};
    return spelled(activate(activation, input).value, known, std::ref(*this))[0];
  }

  [[nodiscard]] LinearForm feature_form(const FlatFeature& feature) const {
    std::string symbol = notation_.name(symbol_name(model_, feature));
    if (feature.logarithm) symbol = filled(notation_.log, symbol);
    if (feature.kind == FeatureKind::level && !notation_.exact) symbol = '(' + symbol + ')';
    double origin = 0;
    if (std::fabs(feature.centre) > kMostSpreadsUncentred * feature.scale) {
      const int place = static_cast<int>(std::floor(std::log10(feature.scale)));
      origin = std::stod(fmt::format("{:.0f}e{}", feature.centre / std::pow(10.0, place), place));
      symbol = fmt::format("({} {} {})", symbol, origin > 0 ? notation_.minus : "+", number(std::fabs(origin), 0));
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
        if (readers[slot] > most_readers) slots[slot] = term(define("h", text(slots[slot])));
      }
    }
    return {slots.begin() + network.first_output(), slots.end()};
  }

  const FlatModel& model_;
  const Notation& notation_;
  std::set<std::string> names_;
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

}  // namespace evinet
