#include "export/source_steps.hpp"

#include <cctype>
#include <functional>
#include <stdexcept>
#include <utility>

namespace evinet {
namespace {

using steps::Kind;

/// A value in source code.
struct Code {
  std::string entry;  ///< An expression for entry i.
  int size = 1;
  std::string variable;  ///< The array that holds it, if there is one.
  bool loose = false;    ///< Whether it needs brackets beside an operator.
};

Code array_code(const std::string& variable, int size) {
  return {variable + (size == 1 ? "[0]" : "[i]"), size, variable};
}

/// Writes the lines of one function, and the tables that they read.
struct FunctionWriter {
  const Language& language;
  steps::Known<Code> known;
  std::string lines;
  std::vector<std::string> links, numbers;
  std::vector<double> group_terms;
  std::map<std::string_view, int> names;
  int depth = 1;

  void line(std::string_view pattern, const std::string& variable = {}, int size = 0, const std::string& read = {},
            std::size_t start = 0, std::size_t end = 0) {
    if (pattern.empty()) return;
    const std::string margin(static_cast<std::size_t>(depth) * language.indent, ' ');
    const std::string text = filled(pattern, variable, size, read, start, end, start == 0 ? "=" : "+=");
    lines += margin + replaced(replaced(text, "[0 + i]", "[i]"), "\n", "\n" + margin) + '\n';
  }

  Code fresh(std::string_view name, int size) {
    if (name.empty()) name = "values";
    return array_code(fmt::format("{}_{}", name, ++names[name]), size);
  }

  void set(const std::string& variable, std::span<const Code> parts) {
    for (int start = 0; const Code& part : parts) {
      line(part.size == 1 ? language.set_entry : language.set_entries, variable, part.size, part.entry, start);
      start += part.size;
    }
  }

  Code stored(std::string_view name, int size, std::span<const Code> parts) {
    Code code = fresh(name, size);
    line(language.declare, code.variable, size);
    set(code.variable, parts);
    return code;
  }

  std::string array(const Code& code) {
    return code.variable.empty() ? stored({}, code.size, {&code, 1}).variable : code.variable;
  }

  /// A step that its pattern computes from one array, and from entries [start, end) of a table.
  Code statement(std::string_view pattern, const steps::Step& step, const Code& argument, std::size_t start = 0,
                 std::size_t end = 0) {
    const std::string read = array(argument);
    Code code = fresh(step.name, step.size);
    line(pattern, code.variable, step.kind == Kind::squared_norm ? argument.size : step.size, read, start, end);
    return code;
  }

  Code function(const steps::Step& step, std::span<const Code> arguments) const {
    // A pattern that starts with a letter is one call, so neither it nor its arguments need brackets.
    const std::string_view pattern = step.function->*language.function;
    const bool loose = std::isalpha(pattern.front()) == 0 && pattern.front() != '_';
    const auto operand = [&](const Code& code) { return loose && code.loose ? '(' + code.entry + ')' : code.entry; };
    return {.entry = filled_from(pattern, texts_of(arguments, operand)), .size = step.size, .loose = loose};
  }

  Code unnamed(const steps::Step& step, const std::vector<Code>& arguments) {
    const std::size_t first = step.kind == Kind::linear ? links.size() : numbers.size();
    switch (step.kind) {
      case Kind::input:
        break;
      case Kind::literal:
        return {float_literal(step.numbers[0])};
      case Kind::numbers:
        for (const double value : step.numbers) numbers.push_back(float_literal(value));
        return {filled(language.number, fmt::format("{}{}", first, step.size == 1 ? "" : " + i")), step.size};
      case Kind::function:
        return function(step, arguments);
      case Kind::join:
        return stored(step.name, step.size, arguments);
      case Kind::pick: {
        if (step.size == 1) return {fmt::format("{}[{}]", array(arguments[0]), step.indices[0])};
        const Code indices = fresh("indices", step.size);
        const std::string list =
            wrapped(texts_of(step.indices, [](int at) { return std::to_string(at); }), language.indent);
        line(language.indices, indices.variable, step.size, list);
        return {fmt::format("{}[{}]", array(arguments[0]), indices.entry), step.size};
      }
      case Kind::lookup: {
        const std::string row =
            step.size == 1 ? arguments[0].entry : fmt::format("{} * {} + i", step.size, arguments[0].entry);
        Code code{filled(language.group_term, fmt::format("{} + {}", group_terms.size(), row)), step.size};
        group_terms.insert(group_terms.end(), step.numbers.begin(), step.numbers.end());
        return code;
      }
      case Kind::linear:
        for (const auto& [from, to, weight] : step.links)
          links.push_back(filled(language.link, from, to, float_literal(weight)));
        return statement(language.linear, step, arguments[0], first, links.size());
      case Kind::squared_norm:
        language.append_triangle(step.numbers, arguments[0].size, numbers);
        return statement(language.squared_norm, step, arguments[0], first, numbers.size());
      case Kind::softmax:
        return statement(language.softmax, step, arguments[0]);
      case Kind::loop: {
        Code code = fresh(step.name, step.size);
        line(language.loop, code.variable, step.size);
        ++depth;
        const Code entry = spelled_body(step, Code{"(i == k)", step.size}, arguments, std::ref(*this));
        --depth;
        line(language.end_loop, code.variable, step.size, entry.entry);
        return code;
      }
    }
    throw std::logic_error("An exported program lacks an input.");
  }

  Code operator()(const steps::Step& step, const std::vector<Code>& arguments) {
    const Code code = unnamed(step, arguments);
    return step.name.empty() || !code.variable.empty() ? code : stored(step.name, step.size, {&code, 1});
  }

  void assign(const std::string& variable, const steps::Value& value) {
    set(variable, {&spelled(value, known, std::ref(*this)), 1});
  }
};

}  // namespace

TemplateValues source_steps(const LoweredModel& model, const Language& language) {
  std::map<std::string, std::size_t> bodies;                // Members of one shape share a function.
  std::map<std::vector<double>, std::size_t> group_tables;  // The members of a classifier share one.
  std::string functions;
  std::string tables;
  std::vector<std::string> members;
  bool squared_norm = false;
  for (const LoweredMember& member : model.members) {
    FunctionWriter writer{language,
                          {{model.row.features, array_code(std::string(language.features), model.row.features->size)},
                           {model.row.sigma, {std::string(language.sigma)}},
                           {model.row.exposure, {std::string(language.exposure)}},
                           {model.row.group, {std::string(language.group)}}}};
    std::vector<steps::Value> parts = member.parts;
    if (language.parameters) parts.insert(parts.end(), member.parameters.begin(), member.parameters.end());
    for (int part = 0; part < parts.size(); ++part) {
      if (part == model.parts_for_first_result) writer.line(language.may_stop);
      writer.assign(fmt::format("parts[{}]", part), parts[part]);
    }
    squared_norm = squared_norm || writer.names.contains("norm");
    const auto [body, added] = bodies.emplace(writer.lines, bodies.size() + 1);
    if (added) functions += filled(language.member_function, body->second, writer.lines);
    const auto [terms, is_new] = group_tables.emplace(std::move(writer.group_terms), group_tables.size() + 1);
    if (is_new) {
      tables +=
          filled(language.group_table, terms->second, wrapped(texts_of(terms->first, float_literal), language.indent));
    }
    members.push_back(
        filled(language.member, float_literal(member.share), body->second, members.size() + 1, terms->second));
    tables += filled(language.member_tables, members.size(), wrapped(writer.links, language.indent),
                     wrapped(writer.numbers, language.indent));
  }
  TemplateValues values = {{"functions", functions},
                           {"tables", tables},
                           {"members", wrapped(members, language.indent)},
                           {"part_count", std::to_string(model.means.size())},
                           {"squared_norm", squared_norm}};
  FunctionWriter writer{language};
  for (int part = 0; part < model.means.size(); ++part) {
    writer.known[model.means[part]] = array_code(fmt::format("means[{}]", part), model.means[part]->size);
    writer.known[model.spreads[part]] = array_code(fmt::format("spreads[{}]", part), model.means[part]->size);
  }
  for (const auto& [name, value] : model.results) {
    writer.assign(filled(language.result, name), value);
    writer.lines.pop_back();
    values.emplace(name, std::exchange(writer.lines, {}));
  }
  return values;
}

}  // namespace evinet
