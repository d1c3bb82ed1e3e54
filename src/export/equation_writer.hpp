#pragma once
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "export/steps.hpp"

// Steps as equations between single numbers, for formulas and for a workbook's cells.
namespace evinet {

/// How formulas are written. `helper`, `power` and `log` are patterns of fmt's.
struct Notation {
  std::string (*name)(std::string_view text);  ///< A user's text as a symbol.
  std::string_view helper;                     ///< A symbol of our own, from its letter and number.
  std::string_view power;  ///< A number, from its digits, its exponent's minus and the exponent; empty for 1e-05.
  int digits = 0;          ///< 0 for all.
  std::string_view times;
  std::string_view minus;
  std::string_view wrap;  ///< Goes after every third term of a sum, in the place of a space.
  std::string_view steps::Function::*function;
  std::string_view log;
  /// Whether to add the lines for the posterior variance that a log-normal's mean, or a probability, depends on.
  bool exact = false;
  std::size_t longest = std::string::npos;  ///< A longer expression is split among equations of its own.
};

struct Equation {
  std::string left;
  std::string right;
};

/// A constant plus multiples of expressions.
struct LinearForm {
  std::vector<std::pair<double, std::string>> terms;
  double constant = 0;
  bool centred = false;  ///< Whether a term is a column less its centre.

  /// Of an expression that needs no brackets in a product.
  [[nodiscard]] static LinearForm of(std::string text) { return {.terms = {{1, std::move(text)}}}; }

  LinearForm& add(double factor, const LinearForm& other);
};

using Forms = std::vector<LinearForm>;

class EquationWriter {
 public:
  /// Gives a new symbol for a value of that name.
  using SymbolSource = std::function<std::string(std::string_view name)>;

  /// A loop leaves its entry k at 0 unless `needed(k)`.
  EquationWriter(const Notation& notation, SymbolSource new_symbol, std::function<bool(int)> needed)
      : notation_(notation), new_symbol_(std::move(new_symbol)), needed_(std::move(needed)) {}

  /// Spells a step. One with a name gets equations of its own, except for its constants. Throws InputError once the
  /// posterior variances have taken too many terms.
  Forms operator()(const steps::Step& step, const std::vector<Forms>& arguments);

  /// Adds an equation, and returns its symbol.
  LinearForm define(std::string_view name, std::string right);

  std::string text(const LinearForm& form);
  /// Of a value that is not negative, with all its digits if `digits` is 0.
  [[nodiscard]] std::string number(double value, int digits) const;

  /// Each uses only inputs and earlier equations.
  std::vector<Equation> lines;

 private:
  std::string bracketed(const LinearForm& form) { return '(' + text(form) + ')'; }
  std::string factor(const LinearForm& form);
  LinearForm function(const steps::Function& function, const Forms& arguments);
  Forms softmax(Forms logits);
  LinearForm squared_norm(const std::vector<double>& triangle, const Forms& x);
  Forms unnamed(const steps::Step& step, const std::vector<Forms>& arguments);

  const Notation& notation_;
  SymbolSource new_symbol_;
  std::function<bool(int)> needed_;
  std::size_t variance_terms_ = 0;
};

}  // namespace evinet
