#include <fmt/format.h>

#include "embedded/sources.hpp"
#include "evinet/prediction.hpp"
#include "export/formats.hpp"
#include "export/source_steps.hpp"
#include "model/predictive.hpp"
#include "table/numbers.hpp"

namespace evinet {
namespace {

/// Each row is one item.
void append_rows(std::span<const double> packed, int size, std::vector<std::string>& items) {
  for (int row = 0; row < size; ++row) {
    const std::string entries = wrapped(texts_of(packed.subspan(packed_index(row, 0), row + 1), float_literal), 5);
    items.push_back('(' + entries.substr(5) + ')');
  }
}

constexpr Language kPython = {.function = &steps::Function::python,
                              .indent = 4,
                              .features = "features",
                              .sigma = "sigma",
                              .number = "numbers[{}]",
                              .set_entry = "{0} {5} [{2}]",
                              .set_entries = "{0} {5} [{2} for i in range({1})]",
                              .indices = "{0} = (\n{2}\n)",
                              .linear = "{0} = _linear(links[{3}:{4}], {2}, {1})",
                              .squared_norm = "{0} = [_squared_product(numbers[{3}:{4}], {2})]",
                              .softmax = "{0} = _softmax({2})",
                              .loop = "{0} = []\nfor k in range({1}):",
                              .end_loop = "    {0}.append({2})",
                              .link = "({}, {}, {})",
                              .member_function = "def _shape_{}(links, numbers, features, sigma, parts):\n{}\n\n",
                              .member_tables = "_LINKS_{0} = [\n{1}\n]\n_NUMBERS_{0} = [\n{2}\n]\n",
                              .member = "({0}, _shape_{1}, _LINKS_{2}, _NUMBERS_{2})",
                              .result = "results[\"{}\"]",
                              .append_triangle = append_rows};

std::string python_list(const auto& texts, int indent = 4) { return wrapped(texts_of(texts, python_literal), indent); }

/// The template's section that turns results into columns. Intervals and densities are written there alone.
const char* python_section(Likelihood likelihood) {
  switch (likelihood) {
    case Likelihood::gaussian:
      break;
    case Likelihood::bernoulli:
    case Likelihood::softmax:
      return "classes";
  }
  return "regression";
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
    levels.push_back(fmt::format("    {}: [\n{}\n    ],", name, python_list(column.levels, 8)));
  }
  const auto logarithmic = [](const Target& target) { return target.logarithm ? "True" : "False"; };
  const auto feature_tuple = [&](const FlatFeature& feature) {
    return fmt::format(R"(({}, "{}", {}, {}))", python_literal(model.inputs[feature.input].column->name),
                       feature.logarithm ? "logarithm" : kFeatureKindNames.at(static_cast<int>(feature.kind)),
                       feature.level, feature_numbers(feature));
  };
  const int nu = model.committee->degrees_of_freedom;
  TemplateValues values = source_steps(lower(model), kPython);
  values.insert({{python_section(model.likelihood), true},
                 {"inputs", fmt::format("{}", fmt::join(inputs, "\n"))},
                 {"targets", python_list(texts_of(encoding.targets, &Target::name))},
                 {"labels", python_list(encoding.targets.front().classes)},
                 {"level", float_literal(PredictOptions{}.level)},
                 {"degrees_of_freedom", std::to_string(nu)},
                 {"variance_ratio", float_literal(Student(nu).variance())},
                 {"logarithmic", fmt::format("{}", fmt::join(texts_of(encoding.targets, logarithmic), ", "))},
                 {"sigma", model.sigma ? python_literal(model.inputs[*model.sigma].column->name) : "None"},
                 {"sigma_rms", float_literal(encoding.sigma_rms)},
                 {"missing_in_capitals", python_literal(kMissingInCapitals)},
                 {"missing_words", python_list(kMissingWords)},
                 {"missing_value_words", python_list(kMissingValueWords)},
                 {"levels", fmt::format("{}", fmt::join(levels, "\n"))},
                 {"features", wrapped(texts_of(model.features, feature_tuple), 4)}});
  return fill_template(embedded::kModelPython, values);
}

}  // namespace evinet
