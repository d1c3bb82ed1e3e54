#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/words.hpp"
#include "embedded/sources.hpp"
#include "evinet/error.hpp"
#include "export/float_check.hpp"
#include "export/formats.hpp"
#include "export/source_steps.hpp"
#include "export/step_values.hpp"
#include "model/model_words.hpp"

namespace evinet {
namespace {

/// Rows of the posterior factor that the template's squared_product takes at once.
constexpr int kBandRows = 8;

/// An AVR's pointers to flash reach 64 kB, and an entry of a table takes up to four bytes.
constexpr int kMostEntriesOnAvr = 14000;

std::string single_literal(double value) {
  const float near = narrowed(value);
  if (std::isinf(near)) return near > 0 ? "INFINITY" : "-INFINITY";
  const std::string text = fmt::format("{}", near);
  return text + (text.find_first_of(".e") == std::string::npos ? ".0f" : "f");
}

/// A compiler whose double has 32 bits would warn of a number beyond that range.
std::string double_literal(double value) {
  if (value == 0 || std::isnormal(static_cast<float>(value))) return float_literal(value);
  return fmt::format("MODEL_NUMBER({}, {})", float_literal(value), single_literal(value));
}

/// The same code for floats. It must hold no text of the user's.
std::string in_floats(std::string code) {
  for (const std::string_view name : {"exp", "log", "sqrt", "fabs"})
    code = replaced(code, filled("{}(", name), filled("{}f(", name));
  return replaced(replaced(replaced(code, "sin(", "wave(0, "), "cos(", "wave(1, "), "double", "float");
}

/// Lines for the preprocessor, which stop a build that would run but predict wrongly.
std::string conditions(const FlatModel& model, bool floats, std::string_view tables) {
  const bool large = std::ranges::count(tables, ',') > kMostEntriesOnAvr;
  const std::string too_large =
      "#error \"The model is too large for this processor. Export it with --plain, or with --members 1.\"\n";
  if (floats) return large ? "#ifdef __AVR__\n" + too_large + "#endif\n" : "";
  const std::string too_narrow =
      "#error \"A double has 32 bits here, too few for this model. Export it with --precision float to see why.\"\n";
  const std::string refusal = large ? too_large : float_fault(model) ? too_narrow : "";
  return "#if defined(__DBL_MANT_DIG__) && __DBL_MANT_DIG__ < 53\n" + refusal +
         "#define MODEL_NUMBER(wide, narrow) narrow\n#else\n#define MODEL_NUMBER(wide, narrow) wide\n#endif\n";
}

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

std::string c_array(std::string_view declaration, std::vector<std::string> items, std::string_view spare) {
  items.emplace_back(spare);
  return fmt::format("{}[] = {{\n{}\n}};\n", declaration, wrapped(items, 2));
}

std::vector<std::string> output_names(const Encoding& encoding) {
  return encoding.classifies() ? encoding.targets.front().classes : texts_of(encoding.targets, &Target::name);
}

std::string column_tables(const FlatModel& model, std::string_view prefix, NumberSpelling number) {
  std::vector<std::string> inputs;
  std::vector<std::string> levels;
  for (const FlatInput& input : model.inputs) {
    for (int level = 0; level < input.column->levels.size(); ++level) {
      levels.push_back(fmt::format("{{{}, {}, {}}}", inputs.size(), level, c_literal(input.column->levels[level])));
    }
    inputs.push_back(c_literal(input.column->name));
  }
  const std::vector<std::string> outputs = texts_of(output_names(*model.encoding), c_literal);
  const std::vector<std::string> features = texts_of(model.features, [&](const FlatFeature& feature) {
    return fmt::format("{{{}, {}, {}, {:d}, {}}}", feature.input, static_cast<int>(feature.kind), feature.level,
                       feature.logarithm, feature_numbers(feature, number));
  });
  return c_array(fmt::format("const char *const {}_input_names", prefix), inputs, "0") +
         c_array(fmt::format("const char *const {}_output_names", prefix), outputs, "0") +
         c_array("static MODEL_TABLE struct level levels", levels, "{0}") +
         c_array("static MODEL_TABLE struct feature features", features, "{0}");
}

template <NumberSpelling number>
void append_bands(std::span<const double> packed, int size, std::vector<std::string>& entries) {
  for (int first = 0; first < size; first += kBandRows) {
    for (int col = 0; col < std::min(first + kBandRows, size); ++col) {
      for (int row = first; row < first + kBandRows; ++row) {
        entries.push_back(row < size && col <= row ? number(packed[packed_index(row, col)]) : "0");
      }
    }
  }
}

template <NumberSpelling number>
std::string c_stored_table(int table, int, std::span<const double> entries) {
  return fmt::format("static MODEL_TABLE double training_rows_{}[] = {{\n{}\n}};\n", table,
                     wrapped(texts_of(entries, number), 2));
}

template <NumberSpelling number>
constexpr Language kC = {.function = &steps::Function::c,
                         .number = number,
                         .indent = 2,
                         .features = "row->features",
                         .sigma = "row->sigma",
                         .exposure = "row->exposure",
                         .group = "row->group",
                         .local = "row->local",
                         .group_term = "m->group_terms[{}]",
                         .own_tables = {"m->links", "m->numbers"},
                         .common_tables = {"links_0", "numbers_0"},
                         .declare = "double {0}[{1}];",
                         .set_entry = "{0}[{3}] = {2};",
                         .set_entries = "for (int i = 0; i < {1}; ++i) {0}[{3} + i] = {2};",
                         .linear = "double {0}[{1}] = {{ 0 }};\nadd_links({6}, {3}, {4}, {2}, {0});",
                         .dense = "double {0}[{1}];\nmultiply_into({7} + {3}, {1}, ({4} - {3}) / {1}, {2}, {0});",
                         .squared_norm = "const double {0}[1] = {{ squared_product({7} + {3}, {2}, {1}) }};",
                         .softmax = "double {0}[{1}];\nsoftmax_into({2}, {1}, {0});",
                         .loop = "double {0}[{1}];\nfor (int k = 0; k < {1}; ++k) {{",
                         .end_loop = "  {0}[k] = {2};\n}}",
                         .may_stop = "if (row->means_only) return;",
                         .product = "const double {0}[1] = {{ product_of({2}, {1}) }};",
                         .indices = "indices_{}",
                         .index_table = "static MODEL_TABLE int {}[] = {{\n{}\n}};\n",
                         .each_row =
                             "double {0}[{1}];\nfor (int k = 0; k < {1}; ++k) {{\n  MODEL_TABLE double *stored = "
                             "training_rows_{3} + k * {5};",
                         .nearest = "double {0}[{1}];\nnearest_into(training_rows_{3}, {4}, {5}, {2}, {6}, {7}, {0});",
                         .stored_table = c_stored_table<number>,
                         .link = "{{{}, {}, {}}}",
                         .member_function =
                             "static void shape_{}(const struct one_member *m, const struct encoded_row *row, "
                             "member_part *parts) {{\n  (void)row;\n{}}}\n\n",
                         .link_table = "static MODEL_TABLE struct link links_{0}[] = {{\n{1} {{0}}\n}};\n",
                         .number_table = "static MODEL_TABLE double numbers_{0}[] = {{\n{1} 0\n}};\n",
                         .group_table = "static MODEL_TABLE double group_terms_{0}[] = {{\n{1} 0\n}};\n",
                         .member = "{{{0}, shape_{1}, links_{2}, numbers_{2}, group_terms_{3}}}",
                         .result = "{}",
                         .append_triangle = append_bands<number>,
                         .append_row = [](std::span<const double> row, std::vector<std::string>& entries) {
                           std::ranges::transform(row, std::back_inserter(entries), number);
                         }};

}  // namespace

std::string c_source(const FlatModel& model, std::string_view prefix, bool floats) {
  if (prefix.empty() || !std::ranges::all_of(prefix, is_identifier_byte) || std::isalpha(prefix.front()) == 0) {
    throw InputError(
        fmt::format("The prefix {} cannot start a name in C. Use a letter, then letters, digits and underscores.",
                    in_quotes(prefix)));
  }
  std::string capitals(prefix);
  for (char& letter : capitals) letter = static_cast<char>(std::toupper(letter));

  std::set<std::string> names;
  std::string indices;
  for (int position = 0; const FlatInput& input : model.inputs) {
    indices += fmt::format("  {}_IN_{}, /* {} */\n", capitals,
                           take_name(names, identifier_part(input.column->name, position++)), input_meaning(input));
  }
  const Language& language = floats ? kC<single_literal> : kC<double_literal>;
  const bool regression = !model.encoding->classifies();
  const std::string sigma = model.sigma ? fmt::format("isnan(inputs[{0}]) ? 1 : inputs[{0}] / {1}", *model.sigma,
                                                      language.number(model.encoding->sigma_rms))
                                        : "1";
  const std::string group = model.group
                                ? fmt::format("inputs[{0}] >= 0 && inputs[{0}] < {1} ? 1 + (int)inputs[{0}] : 0",
                                              *model.group, model.inputs[*model.group].column->levels.size())
                                : "0";
  const int count = static_cast<int>(model.networks.size());
  const std::string members = members_phrase(count, model.kernel_members, model.samples);
  const std::string notice = export_notice(model);
  TemplateValues values = source_steps(lower(model), language);
  std::string all_code;
  for (auto& [name, value] : values) {
    auto* code = std::get_if<std::string>(&value);
    if (code != nullptr && floats) *code = in_floats(*code);
    if (code != nullptr && name != "tables") all_code += *code;
  }
  // Compilers warn of a function that nothing calls.
  for (const std::string helper : {"softplus", "exp_less_1", "wave", "squared_product", "multiply_into", "product_of"})
    values.emplace(helper, all_code.find(helper + '(') != std::string::npos);
  values.insert({{"description", count == 1 ? members : "a committee of " + members},
                 {"has_notice", !notice.empty()},
                 {"notice", replaced(notice, "\n", "\n * ")},
                 {"conditions", conditions(model, floats, std::get<std::string>(values.at("tables")))},
                 {"plain", model.plain},
                 {"logarithms", std::ranges::any_of(model.features, &FlatFeature::logarithm)},
                 {"regression", regression},
                 {"input_indices", indices},
                 {"output_count", std::to_string(output_names(*model.encoding).size())},
                 {"output_noun", std::string(regression ? "targets" : "classes")},
                 {"feature_count", std::to_string(model.features.size())},
                 {"sigma", sigma},
                 {"exposure", model.exposure ? fmt::format("inputs[{}]", *model.exposure) : "1"},
                 {"group", group},
                 {"columns", column_tables(model, prefix, language.number)}});
  const std::string text(embedded::kModelC);
  return fill_template(replaced(replaced(floats ? in_floats(text) : text, "EVINET_", capitals + "_"), "evinet_",
                                std::string(prefix) + "_"),
                       values);
}

}  // namespace evinet
