#include <fmt/format.h>

#include "embedded/sources.hpp"
#include "evinet/prediction.hpp"
#include "export/formats.hpp"
#include "export/source_steps.hpp"
#include "model/predictive.hpp"
#include "table/numbers.hpp"

namespace evinet {
namespace {

/// Python reads many numbers from a string in a small part of the time and memory that it needs to compile them.
std::string python_floats(std::span<const double> values) {
  constexpr int kIndent = 4;
  return R"(_floats(""")" + wrapped(texts_of(values, float_literal), kIndent).substr(kIndent) + R"("""))";
}

/// Each row is one item.
void append_rows(std::span<const double> packed, int size, std::vector<std::string>& items) {
  for (int row = 0; row < size; ++row) items.push_back(python_floats(packed.subspan(packed_index(row, 0), row + 1)));
}

std::string python_stored_table(int number, int columns, std::span<const double> entries) {
  return fmt::format("_TRAINING_ROWS_{} = _in_rows({}, {})\n", number, columns, python_floats(entries));
}

constexpr Language kPython = {
    .function = &steps::Function::python,
    .number = float_literal,
    .indent = 4,
    .features = "features",
    .sigma = "sigma",
    .exposure = "exposure",
    .group = "group",
    .local = "local",
    .group_term = "group_terms[{}]",
    .own_tables = {"links", "numbers"},
    .common_tables = {"_LINKS_0", "_NUMBERS_0"},
    .set_entry = "{0} {5} [{2}]",
    .set_entries = "{0} {5} [{2} for i in range({1})]",
    .linear = "{0} = _linear({6}[{3}:{4}], {2}, {1})",
    .dense = "{0} = [sum(map(operator.mul, row, {2})) for row in {7}[{3}:{4}]]",
    .squared_norm = "{0} = [_squared_product({7}[{3}:{4}], {2})]",
    .softmax = "{0} = _softmax({2})",
    .loop = "{0} = []\nfor k in range({1}):",
    .end_loop = "    {0}.append({2})",
    .product = "{0} = [math.prod({2})]",
    .indices = "_INDICES_{}",
    .index_table = "{} = (\n{}\n)\n",
    .each_row = "{0} = []\nfor stored in _TRAINING_ROWS_{3}:",
    .nearest = "{0} = _nearest(_TRAINING_ROWS_{3}, {2}, {7})",
    .stored_table = python_stored_table,
    .link = "({}, {}, {})",
    .member_function =
        "def _shape_{}(links, numbers, group_terms, features, sigma, exposure, group, local, parts):\n{}\n\n",
    .link_table = "_LINKS_{0} = [\n{1}\n]\n",
    .number_table = "_NUMBERS_{0} = [\n{1}\n]\n",
    .group_table = "_GROUP_TERMS_{0} = [\n{1}\n]\n",
    .member = "({0}, _shape_{1}, _LINKS_{2}, _NUMBERS_{2}, _GROUP_TERMS_{3})",
    .result = "results[\"{}\"]",
    .parameters = true,
    .append_triangle = append_rows,
    .append_row = [](std::span<const double> row, std::vector<std::string>& items) {
      items.push_back(python_floats(row));
    }};

std::string python_list(const auto& texts, int indent = 4) { return wrapped(texts_of(texts, python_literal), indent); }

/// The template's section that turns results into columns.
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

/// For each member, the bumps of a target's noise. Noise that is not skewed has one.
std::string bump_lists(const FlatModel& model, int k) {
  const auto triple = [](const Bump& bump) {
    return fmt::format("({}, {}, {})", bump.share, bump.location, bump.variance);
  };
  const auto list = [&](const FlatNetwork& network) {
    const Member& member = *network.member;
    return fmt::format(
        "[{}]",
        fmt::join(texts_of(is_skewed(member, k) ? member.shapes[k].bumps : std::vector<Bump>(1), triple), ", "));
  };
  return wrapped(texts_of(model.networks, list), 8);
}

/// The code for intervals and densities, which only Python has, and each target's law.
std::string distributions(const FlatModel& model) {
  constexpr std::array kClasses = {"_Student",          "_Logarithmic", "_Logarithmic", "_Gamma",
                                   "_NegativeBinomial", "_Beta",        "_BetaBinomial"};
  TemplateValues values = {{"widest_summed", float_literal(kWidestSummed)}};
  std::vector<std::string> laws(model.encoding->targets.size());
  for (const steps::TargetSet& set : steps::target_sets(model)) {
    const bool additive = adds_noise(set.law);
    values.emplace(additive ? "additive" : "bounded", true);
    for (const int k : set.targets) {
      const std::string shape =
          additive ? fmt::format("{}, [\n{}\n    ]", set.degrees_of_freedom, bump_lists(model, k)) : "";
      laws[k] = fmt::format("    {}({}),", kClasses.at(static_cast<int>(set.law)), shape);
    }
  }
  if (!model.encoding->loadings.empty()) {
    laws.assign(laws.size(), fmt::format("    _Student({}, [[(1, 0, 1)]]),", model.committee->degrees_of_freedom));
  }
  values.emplace("laws", fmt::format("{}", fmt::join(laws, "\n")));
  return fill_template(embedded::kDistributionPython, values);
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
  const auto column = [&](std::optional<int> input) {
    return input ? python_literal(model.inputs[*input].column->name) : "None";
  };
  const auto feature_tuple = [&](const FlatFeature& feature) {
    return fmt::format(R"(({}, "{}", {}, {}))", python_literal(model.inputs[feature.input].column->name),
                       feature.logarithm ? "logarithm" : kFeatureKindNames.at(static_cast<int>(feature.kind)),
                       feature.level, feature_numbers(feature, float_literal));
  };
  const std::string notice = export_notice(model);
  const bool has_trials = std::ranges::count(steps::target_sets(model), Law::beta_binomial, &steps::TargetSet::law) > 0;
  TemplateValues values = source_steps(lower(model), kPython);
  values.insert({{python_section(model.likelihood), true},
                 {"plain", model.plain},
                 {"has_notice", !notice.empty()},
                 {"notice", notice},
                 {"has_trials", std::string(has_trials ? "True" : "False")},
                 {"components", !encoding.loadings.empty()},
                 {"inputs", fmt::format("{}", fmt::join(inputs, "\n"))},
                 {"targets", python_list(texts_of(encoding.targets, &Target::name))},
                 {"labels", python_list(encoding.targets.front().classes)},
                 {"level", float_literal(PredictOptions{}.level)},
                 {"distributions", distributions(model)},
                 {"sigma", column(model.sigma)},
                 {"exposure", column(model.exposure)},
                 {"group", column(model.group)},
                 {"sigma_rms", float_literal(encoding.sigma_rms)},
                 {"missing_in_capitals", python_literal(kMissingInCapitals)},
                 {"missing_words", python_list(kMissingWords)},
                 {"missing_value_words", python_list(kMissingValueWords)},
                 {"levels", fmt::format("{}", fmt::join(levels, "\n"))},
                 {"features", wrapped(texts_of(model.features, feature_tuple), 4)}});
  return fill_template(embedded::kModelPython, values);
}

}  // namespace evinet
