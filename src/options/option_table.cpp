#include "evinet/option_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/cores.hpp"
#include "base/parse.hpp"
#include "base/phrase.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "network/topology.hpp"
#include "options/fields.hpp"
#include "options/parsers.hpp"

namespace evinet {
namespace {

using Items = std::vector<std::string>;

struct Range {
  double low = 0;
  double high = std::numeric_limits<double>::max();
  bool above_low = false;  ///< `low` itself is not allowed.

  [[nodiscard]] bool holds(double value) const { return (above_low ? value > low : value >= low) && value <= high; }
  [[nodiscard]] std::string words() const {
    if (high < std::numeric_limits<double>::max()) return fmt::format("from {} to {}", low, high);
    return above_low ? fmt::format("above {}", low) : fmt::format("{} or more", low);
  }
};
constexpr Range kPositive{.above_low = true};

/// A row of the table. `set` takes one item, or a list's items.
struct Field {
  OptionInfo info;
  Range range;
  Items choices;
  std::function<nlohmann::json(const FitOptions&)> get;
  std::function<void(FitOptions&, const Field&, const Items&)> set;
  std::function<void(FitOptions&)> reset;

  [[noreturn]] void refuse(std::string_view text, const Phrase& remedy = {}) const {
    const char* kind = "a whole number, ";
    if (info.type == OptionType::number) kind = "a number, ";
    if (info.type == OptionType::choice) kind = "one of ";
    throw InputError(
        phrase("{} is {}, but must be {}{}.", Phrase::option(info.name), in_quotes(text), kind, info.allowed), remedy);
  }
};

template <class T>
struct Unwrapped {
  using Type = T;
};
template <class T>
struct Unwrapped<std::optional<T>> : Unwrapped<T> {};

template <class T>
T parse_item(const Field& field, const std::string& text) {
  if constexpr (std::is_enum_v<T>) {
    const auto found = std::find(field.choices.begin(), field.choices.end(), text);
    if (found == field.choices.end()) field.refuse(text, std::string(trimmed(suggestion(text, field.choices))));
    return static_cast<T>(found - field.choices.begin());
  } else if constexpr (std::is_arithmetic_v<T>) {
    const std::optional<T> number = parse_exactly<T>(text);
    if (!number) field.refuse(text);
    return *number;
  } else {
    return text;
  }
}

template <class T>
void assign_field(T& place, const Field& field, const Items& items) {
  place = parse_item<typename Unwrapped<T>::Type>(field, items.at(0));
}

template <class T>
void assign_field(std::vector<T>& place, const Field& field, const Items& items) {
  std::vector<T> values;
  values.reserve(items.size());
  for (const std::string& item : items) values.push_back(parse_item<T>(field, item));
  place = std::move(values);
}

template <class T>
nlohmann::json field_value(const T& value, const Items& choices) {
  if constexpr (!std::is_same_v<T, typename Unwrapped<T>::Type>) {
    return value ? field_value(*value, choices) : nlohmann::json();
  } else if constexpr (std::is_enum_v<T>) {
    return choices.at(static_cast<int>(value));
  } else {
    return value;
  }
}

template <class T>
constexpr OptionType type_of() {
  if (std::is_enum_v<T>) return OptionType::choice;
  if (std::is_integral_v<T>) return OptionType::integer;
  if (std::is_floating_point_v<T>) return OptionType::number;
  if (std::is_same_v<T, std::string>) return OptionType::text;
  return std::is_same_v<T, Items> ? OptionType::text_list : OptionType::integer_list;
}

class TableBuilder {
 public:
  std::vector<Field> fields;
  std::string group;

  /// `choices` names an enumeration's values in their order.
  template <class T>
  void add(const char* name, T FitOptions::*member, const char* value_name, const std::string& help, Range range = {},
           const Items& choices = {}) {
    constexpr OptionType type = type_of<typename Unwrapped<T>::Type>();
    std::string allowed = type == OptionType::text || type == OptionType::text_list ? "" : range.words();
    if (type == OptionType::choice) allowed = fmt::format("{}", fmt::join(choices, ", "));
    fields.push_back({{name, as_flag(name), group, value_name, help, type, allowed},
                      range,
                      choices,
                      [=](const FitOptions& options) { return field_value(options.*member, choices); },
                      [=](FitOptions& options, const Field& field, const Items& items) {
                        assign_field(options.*member, field, items);
                      },
                      [=](FitOptions& options) { options.*member = FitOptions{}.*member; }});
  }

  template <class T>
  void choice(const char* name, T FitOptions::*member, const char* help, const Items& choices) {
    add(name, member, "NAME", help, {}, choices);
  }
};

std::vector<Field> make_fields() {
  using O = FitOptions;
  TableBuilder table;
  table.group = "Columns";
  table.add("target", &O::target, "COL,...", "What to predict: numeric columns, or one column of classes");
  table.add("inputs", &O::inputs, "COL,...", "Columns to predict from; all the others unless given");
  table.add("ignore", &O::ignore, "COL,...", "Columns to leave out");
  table.add("categorical", &O::categorical, "COL,...", "Columns to read as categories even if they hold numbers");
  table.add("sigma", &O::sigma, "COL", "The known measurement error of each row's target");
  table.choice("task", &O::task, "With auto, text targets and two-valued targets are classes",
               {"auto", "regression", "classification"});
  table.choice("target_kind", &O::target_kind, "What values a numeric target can take; auto chooses by prediction",
               {kTargetKindNames.begin(), kTargetKindNames.end()});
  table.add("exposure", &O::exposure, "COL", "A count's time or area; a proportion's number of trials");
  table.add("group", &O::group, "COL", "Rows with one value share an error: a subject, specimen or batch");
  table.add("weight", &O::weight, "COL", "How much each row counts, relative to the others");
  table.choice("outliers", &O::outliers, "Whether a few rows that look like typing errors may be set aside",
               {"auto", "keep"});
  table.choice("noise", &O::noise, "With none, the targets are exact and the model passes through them",
               {"auto", "none"});
  table.choice("store_rows", &O::store_rows, "With no, the model holds no training row, and may be less accurate",
               {"yes", "no"});

  table.group = "Method";
  table.choice("method", &O::method, "A genetic search, growth unit by unit, one given shape, or (auto) the best mix",
               {"auto", "evolve", "grow", "fixed"});
  table.choice("preset", &O::preset, "Sets the options that are not given; paper runs a method as published",
               {"default", "fast", "best", "paper"});
  table.add("layers", &O::layers, "SPEC", "For fixed: hidden layers, as 20:tanh or 8:tanh,4:sin; none is linear");
  table.add("sparsity", &O::sparsity, "C", "For grow: the charge for each unit: none, aic, bic, ric or a number");
  table.add("members", &O::members, "N", "Most members averaged; 1 gives the best small network alone",
            {1, kMaxMembers});

  table.group = "Search";
  table.add("population", &O::population, "N", "Networks in each generation", {2, kMaxPopulation});
  table.add("generations", &O::generations, "N", "Most generations", {0, 1e6});
  table.add("restarts", &O::restarts, "N", "Trainings of each shape from fresh weights", {1, 1e4});
  table.add("crossover", &O::crossover, "P", "Probability of crossover", {0, 1});
  table.add("mutation", &O::mutation, "P", "Probability of mutation", {0, 1});
  table.add("elite", &O::elite, "N", "Fittest networks kept unchanged in each generation", {0, kMaxPopulation - 1});
  table.add("activations", &O::activations, "NAME,...", "Activations to choose from: " + activation_names());
  table.add("max_weights", &O::max_weights, "N", "Most weights in one network, after pruning", {1, kMaxNetworkWeights});
  table.choice("fitness", &O::fitness, "What ranks networks", {"evidence", "bic", "sse"});
  table.choice("restart_score", &O::restart_score, "How a shape's restarts make its fitness", {"best", "mean"});

  table.group = "Training";
  table.choice("optimizer", &O::optimizer, "Levenberg-Marquardt or conjugate gradients", {"lm", "cg"});
  table.choice("hessian", &O::hessian, "The curvature that the evidence uses", {"gauss-newton", "exact"});
  table.add("epochs", &O::epochs, "N", "Most steps in one training", {1, 1e7});
  table.add("alpha", &O::alpha, "X", "Starting precision of the weights' prior", kPositive);
  table.add("beta", &O::beta, "X", "Starting precision of the noise", kPositive);
  table.add("update_every", &O::update_every, "N", "Steps between updates of alpha and beta; 0 is never", {0, 1e7});
  table.add("eigenvalue_floor", &O::eigenvalue_floor, "X", "Smaller eigenvalues of the curvature are raised to this");

  table.group = "Running";
  table.choice("backend", &O::backend, "Where to train; auto gives a usable GPU the batches that it does sooner",
               {"auto", "cpu", "cuda", "reference"});
  table.add("device", &O::device, "N,...", "GPU numbers; GPU 0 unless given");
  table.add("threads", &O::threads, "N", "CPU threads; all cores unless given", {1, kMaxThreads});
  table.add("seed", &O::seed, "N", "The same seed and options give the same model at any thread count");
  table.add("time_limit", &O::time_limit, "SECONDS", "Return the best model so far by then; gives up repeatability",
            kPositive);
  table.add("checkpoint", &O::checkpoint, "FILE", "Save progress there, and resume from it");
  return table.fields;
}

const std::vector<Field>& all_fields() {
  static const std::vector<Field> fields = make_fields();
  return fields;
}

const Field& field_named(std::string_view name) {
  Items names;
  for (const Field& field : all_fields()) {
    if (field.info.name == name) return field;
    names.push_back(field.info.name);
  }
  throw InputError(fmt::format("There is no option {}.{}", in_quotes(name), suggestion(name, names)));
}

std::string escaped_item(std::string_view item) {
  std::string text;
  for (const char letter : item) text += letter == ',' ? std::string("\\,") : std::string(1, letter);
  return text;
}

}  // namespace

const std::vector<OptionInfo>& option_table() {
  static const std::vector<OptionInfo> table = [] {
    std::vector<OptionInfo> rows;
    for (const Field& field : all_fields()) rows.push_back(field.info);
    return rows;
  }();
  return table;
}

const OptionInfo& option_named(std::string_view name) { return field_named(name).info; }

nlohmann::json option_value(const FitOptions& options, std::string_view name) { return field_named(name).get(options); }

void reset_option(FitOptions& options, std::string_view name) { field_named(name).reset(options); }

void set_option_items(FitOptions& options, std::string_view name, const Items& items) {
  const Field& field = field_named(name);
  if (!field.info.is_list() && items.size() != 1) {
    throw InputError(phrase("{} takes one value, not {}.", Phrase::option(field.info.name), items.size()));
  }
  field.set(options, field, items);
}

void set_option(FitOptions& options, std::string_view name, std::string_view text) {
  set_option_items(options, name, option_named(name).is_list() ? split_list(text) : Items{std::string(text)});
}

Items split_list(std::string_view text) {
  Items items(text.empty() ? 0 : 1);
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == ',') {
      items.emplace_back();
    } else {
      items.back() += text.substr(at, 2) == "\\," ? text[++at] : text[at];
    }
  }
  return items;
}

std::optional<std::string> option_text(const FitOptions& options, std::string_view name) {
  const nlohmann::json value = option_value(options, name);
  if (value.empty()) return std::nullopt;
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number_float()) return fmt::to_string(value.get<double>());
  Items items;
  for (const auto& item : value)
    items.push_back(item.is_string() ? escaped_item(item.get<std::string>()) : item.dump());
  return fmt::to_string(fmt::join(items, ","));
}

void check_ranges(const FitOptions& options) {
  for (const Field& field : all_fields()) {
    for (const auto& item : field.get(options)) {  // A single value is a range of one item.
      if (item.is_number() && !field.range.holds(item.get<double>())) field.refuse(fmt::to_string(item.get<double>()));
    }
  }
}

int thread_count(std::optional<int> threads) {
  check_ranges({.threads = threads});
  return threads ? *threads : std::min(default_threads(), kMaxThreads);
}

}  // namespace evinet
