#include "export/equation_writer.hpp"

#include <fmt/format.h>

#include <cmath>
#include <stdexcept>

#include "base/phrase.hpp"
#include "evinet/error.hpp"
#include "export/source_text.hpp"

namespace evinet {
namespace {

/// About 14 MB of text. W weights take W (W + 1) / 2 terms for each output.
constexpr std::size_t kMostVarianceTerms = 500'000;

}  // namespace

LinearForm& LinearForm::add(double factor, const LinearForm& other) {
  if (factor == 0) return *this;
  for (const auto& [coefficient, text] : other.terms) terms.emplace_back(factor * coefficient, text);
  constant += factor * other.constant;
  centred = centred || other.centred;
  return *this;
}

Forms EquationWriter::operator()(const steps::Step& step, const std::vector<Forms>& arguments) {
  Forms forms = unnamed(step, arguments);
  for (LinearForm& form : forms) {
    if (!step.name.empty() && !form.terms.empty()) form = define(step.name, text(form));
  }
  return forms;
}

LinearForm EquationWriter::define(std::string_view name, std::string right) {
  lines.push_back({new_symbol_(name), std::move(right)});
  return LinearForm::of(lines.back().left);
}

std::string EquationWriter::number(double value, int digits) const {
  std::string text = digits == 0 ? fmt::format("{}", value) : fmt::format("{:.{}g}", value, digits);
  const std::size_t mark = text.find('e');
  if (mark == std::string::npos || notation_.power.empty()) return text;
  const int power = std::stoi(text.substr(mark + 1));
  return filled(notation_.power, text.substr(0, mark), power < 0 ? notation_.minus : "", std::abs(power));
}

std::string EquationWriter::text(const LinearForm& form) {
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
    if (result.size() > notation_.longest) result = define("part", result).terms[0].second;
  };
  for (const auto& [coefficient, factor] : form.terms) append(coefficient, factor);
  if (form.constant != 0 || count == 0) append(form.constant, "");
  return result;
}

std::string EquationWriter::factor(const LinearForm& form) {
  const bool lone = form.terms.size() == 1 && form.terms[0].first == 1 && form.constant == 0;
  return lone ? text(form) : bracketed(form);
}

LinearForm EquationWriter::function(const steps::Function& function, const Forms& arguments) {
  const LinearForm& x = arguments.front();
  const LinearForm& y = arguments.back();
  if (&function == &steps::kAdd || &function == &steps::kSubtract) {
    return LinearForm(x).add(&function == &steps::kAdd ? 1 : -1, y);
  }
  if (&function == &steps::kMultiply && x.terms.empty()) return LinearForm().add(x.constant, y);
  if (&function == &steps::kMultiply && y.terms.empty()) return LinearForm().add(y.constant, x);
  if (&function == &steps::kDivide) return LinearForm::of(filled_from("{}/{}", {bracketed(x), bracketed(y)}));
  if (&function == &steps::kMultiply)
    return LinearForm::of(filled_from("{}{}{}", {factor(x), std::string(notation_.times), factor(y)}));
  std::vector<std::string> texts = texts_of(arguments, [&](const LinearForm& form) { return text(form); });
  // SymPy turns exp(a*(t - c)) into exp(-a*c)*exp(a*t), which overflows a double, so such a sum is named first.
  if (notation_.exact && x.centred && function.sympy.find("exp(") != std::string::npos)
    texts[0] = text(define("z", texts[0]));
  const std::string_view pattern = function.*notation_.function;
  if (pattern.empty()) throw std::logic_error("A notation lacks a function.");
  return LinearForm::of(filled_from(pattern, texts));
}

Forms EquationWriter::softmax(Forms logits) {
  if (logits.size() == 2) {
    const LinearForm second = function(steps::kLogistic, {logits[1].add(-1, logits[0])});
    return {LinearForm{.constant = 1}.add(-1, second), second};
  }
  LinearForm sum;
  for (LinearForm& logit : logits) sum.add(1, logit = function(steps::kExp, {logit}));
  const std::string total = text(define("total", text(sum)));
  for (LinearForm& odds : logits) odds = LinearForm::of(text(odds) + '/' + total);
  return logits;
}

LinearForm EquationWriter::squared_norm(const std::vector<double>& triangle, const Forms& x) {
  variance_terms_ += triangle.size();
  if (variance_terms_ > kMostVarianceTerms) {
    throw InputError(phrase("The uncertainty of {} weights would take more than the limit of {} terms.", x.size(),
                            kMostVarianceTerms),
                     phrase("Leave it out with {plain}, or export to c, python or onnx."));
  }
  LinearForm sum;
  for (int row = 0; row < x.size(); ++row) {
    LinearForm entry;
    for (int col = 0; col <= row; ++col) entry.add(triangle[packed_index(row, col)], x[col]);
    if (notation_.function == &steps::Function::sympy) {
      // SymPy reads a chain of n additions in time n^2, and Add in time n.
      std::string terms;
      for (const auto& [coefficient, factor] : entry.terms) terms += fmt::format("{}*{}, ", coefficient, factor);
      entry = LinearForm::of(fmt::format("Add({}{})", terms, entry.constant));
    }
    sum.add(1, function(steps::kSquare, {define("m", text(entry))}));
  }
  return sum;
}

Forms EquationWriter::unnamed(const steps::Step& step, const std::vector<Forms>& arguments) {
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
        if (!needed_(k)) continue;
        Forms unit(step.size);
        unit[k].constant = 1;
        forms[k] = spelled_body(step, unit, arguments, std::ref(*this))[0];
      }
  }
  return forms;
}

}  // namespace evinet
