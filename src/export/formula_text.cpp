#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <sstream>

#include "base/words.hpp"
#include "embedded/sympy.hpp"
#include "export/formats.hpp"
#include "export/formula.hpp"
#include "export/source_text.hpp"

namespace evinet {
namespace {

bool is_ascii_word(std::string_view text) {
  const auto allowed = [](unsigned char byte) { return byte < 128 && (std::isalnum(byte) != 0 || byte == '_'); };
  return !text.empty() && std::ranges::all_of(text, allowed) && std::isalpha(text.front()) != 0;
}

/// A name that SymPy would read as something else, such as "gamma" or "a b", is spelled out as a symbol.
std::string sympy_name(std::string_view text) {
  static const std::set<std::string, std::less<>> reserved = [] {
    std::istringstream words{std::string(embedded::kSympyNames)};
    return std::set<std::string, std::less<>>(std::istream_iterator<std::string>(words), {});
  }();
  if (is_ascii_word(text) && !reserved.contains(text)) return std::string(text);
  // Each line must split at its first " = ".
  return "Symbol(" + replaced(python_literal(text), " =", "\\u0020=") + ")";
}

constexpr Notation kSympy = {.name = sympy_name,
                             .helper = "{}{}",
                             .times = "*",
                             .minus = "-",
                             .wrap = " ",
                             .function = &steps::Function::sympy,
                             .log = "log({})",
                             .exact = true};

std::string latex_name(std::string_view text) {
  if (text.size() == 1 && is_ascii_word(text)) return std::string(text);
  static const std::map<char, std::string_view> spelled = {
      {'\\', R"(\textbackslash{})"}, {'^', R"(\textasciicircum{})"}, {'~', R"(\textasciitilde{})"},
      {'<', R"(\textless{})"},       {'>', R"(\textgreater{})"},     {'|', R"(\textbar{})"}};
  std::string name = R"(\text{)";
  for (const char letter : without_controls(text)) {
    if (spelled.contains(letter)) {
      name += spelled.at(letter);
      continue;
    }
    if (std::string_view("#$%&_{}").find(letter) != std::string_view::npos) name += '\\';
    name += letter == '\n' ? ' ' : letter;
  }
  return name + '}';
}

/// Fixed-size brackets and no fractions, so that a sum can break anywhere.
constexpr Notation kLatex = {.name = latex_name,
                             .helper = "{}_{{{}}}",
                             .power = R"({} \times 10^{{{}{}}})",
                             .digits = 7,
                             .times = R"(\,)",
                             .minus = "-",
                             .wrap = " \\\\\n    &\\qquad ",
                             .function = &steps::Function::latex,
                             .log = R"(\ln({}))"};

}  // namespace

std::string sympy_formula(const FlatModel& model) {
  std::string text;
  for (const std::string& note : formula_notes(model, kSympy)) text += "# " + note + "\n";
  for (const auto& [left, right] : equations(model, kSympy)) text += fmt::format("{} = {}\n", left, right);
  return text;
}

std::string latex_formula(const FlatModel& model) {
  std::string text;
  for (const std::string& note : formula_notes(model, kLatex)) text += "% " + note + "\n";
  std::vector<std::string> lines;
  for (const auto& [left, right] : equations(model, kLatex)) lines.push_back(fmt::format("  {} &= {}", left, right));
  return text + fmt::format("\\begin{{align*}}\n{}\n\\end{{align*}}\n", fmt::join(lines, " \\\\\n"));
}

}  // namespace evinet
