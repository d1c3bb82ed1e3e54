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

/// The tables that a file holds once, whoever reads them. avr-gcc warns as it merges equal tables of indices.
struct SharedTables {
  std::vector<steps::StoredRows> rows;
  std::vector<std::vector<int>> indices;
};

/// From 1. A table that is new is added.
template <class Table>
int number_among(std::vector<Table>& tables, const Table& table) {
  auto found = std::ranges::find(tables, table);
  if (found == tables.end()) found = tables.insert(found, table);
  return static_cast<int>(found - tables.begin()) + 1;
}

/// Writes the lines of a member's function, or those that no member owns, and the tables that they read.
struct FunctionWriter {
  const Language& language;
  std::array<std::string_view, 2> tables;  ///< The names of `links` and `numbers`.
  SharedTables& shared;
  steps::Known<Code> known;
  std::string lines;
  std::vector<std::string> links, numbers;
  std::vector<double> group_terms;
  std::map<std::string_view, int> names;
  int depth = 1;

  void line(std::string_view pattern, const std::string& variable = {}, int size = 0, const std::string& read = {},
            std::size_t start = 0, std::size_t end = 0) {
    if (pattern.empty()) return;
    write(filled(pattern, variable, size, read, start, end, start == 0 ? "=" : "+=", tables[0], tables[1]));
  }

  void write(const std::string& text) {
    const std::string margin(static_cast<std::size_t>(depth) * language.indent, ' ');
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
    const bool reduces = step.kind == Kind::squared_norm || step.kind == Kind::product;
    line(pattern, code.variable, reduces ? argument.size : step.size, read, start, end);
    return code;
  }

  /// The same for a step that reads stored rows. `point` is an array.
  Code statement_on_rows(std::string_view pattern, const steps::Step& step, const std::string& point) {
    Code code = fresh(step.name, step.size);
    write(filled(pattern, code.variable, step.size, point, number_among(shared.rows, step.rows), step.rows->rows,
                 step.rows->cols, step.arguments[0]->size, step.neighbours()));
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
        return {language.number(step.numbers[0])};
      case Kind::numbers:
        for (const double value : step.numbers) numbers.push_back(language.number(value));
        return {fmt::format("{}[{}{}]", tables[1], first, step.size == 1 ? "" : " + i"), step.size};
      case Kind::function:
        return function(step, arguments);
      case Kind::join:
        return stored(step.name, step.size, arguments);
      case Kind::pick: {
        if (step.size == 1) return {fmt::format("{}[{}]", array(arguments[0]), step.indices[0])};
        const std::string indices = filled(language.indices, number_among(shared.indices, step.indices));
        return {fmt::format("{}[{}[i]]", array(arguments[0]), indices), step.size};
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
          links.push_back(filled(language.link, from, to, language.number(weight)));
        return statement(language.linear, step, arguments[0], first, links.size());
      case Kind::dense:
        for (std::size_t row = 0; row < step.size; ++row)
          language.append_row(std::span(step.numbers).subspan(row * arguments[0].size, arguments[0].size), numbers);
        return statement(language.dense, step, arguments[0], first, numbers.size());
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
      case Kind::product:
        return statement(language.product, step, arguments[0]);
      case Kind::each_row: {
        const Code point = array_code(array(arguments[0]), arguments[0].size);
        Code code = statement_on_rows(language.each_row, step, point.variable);
        ++depth;
        const Code entry = spelled_for_row(step, point, array_code("stored", point.size), std::ref(*this));
        --depth;
        line(language.end_loop, code.variable, step.size, entry.entry);
        return code;
      }
      case Kind::nearest:
        return statement_on_rows(language.nearest, step, array(arguments[0]));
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

  /// The lines so far, without the last line feed. The next lines start afresh.
  std::string take_lines() {
    if (!lines.empty()) lines.pop_back();
    return std::exchange(lines, {});
  }

  [[nodiscard]] std::string link_table(std::size_t number) const {
    return filled(language.link_table, number, wrapped(links, language.indent));
  }
  [[nodiscard]] std::string number_table(std::size_t number) const {
    return filled(language.number_table, number, wrapped(numbers, language.indent));
  }
};

steps::Known<Code> row_codes(const steps::Row& row, const Language& language) {
  steps::Known<Code> known = {{row.features, array_code(std::string(language.features), row.features->size)},
                              {row.sigma, {std::string(language.sigma)}},
                              {row.exposure, {std::string(language.exposure)}},
                              {row.group, {std::string(language.group)}}};
  if (row.local) known.emplace(*row.local, array_code(std::string(language.local), (*row.local)->size));
  return known;
}

/// Adds to `values` the lines that run before and after the members, and returns the tables that they read.
std::string common_steps(const LoweredModel& model, FunctionWriter writer, TemplateValues& values) {
  const Language& language = writer.language;
  if (model.row.local) {
    writer.known.erase(*model.row.local);
    writer.assign(std::string(language.local), *model.row.local);
  }
  values.insert({{"has_local", model.row.local.has_value()}, {"local", writer.take_lines()}});
  for (int part = 0; part < model.means.size(); ++part) {
    writer.known[model.means[part]] = array_code(fmt::format("means[{}]", part), model.means[part]->size);
    writer.known[model.spreads[part]] = array_code(fmt::format("spreads[{}]", part), model.means[part]->size);
  }
  for (const auto& [name, value] : model.results) {
    writer.assign(filled(language.result, name), value);
    values.emplace(name, writer.take_lines());
  }
  for (int index = 0; language.parameters && index < model.parameters.size(); ++index)
    writer.assign(fmt::format("parts[{}]", model.means.size() + index), model.parameters[index]);
  values.emplace("parameters", writer.take_lines());
  // C compilers warn of a table that nothing reads.
  return (writer.links.empty() ? "" : writer.link_table(0)) + (writer.numbers.empty() ? "" : writer.number_table(0));
}

}  // namespace

TemplateValues source_steps(const LoweredModel& model, const Language& language) {
  std::map<std::string, std::size_t> bodies;                // Members of one shape share a function.
  std::map<std::vector<double>, std::size_t> group_tables;  // The members of a classifier share one.
  std::string functions;
  std::string tables;
  std::vector<std::string> members;
  SharedTables shared;
  for (const LoweredMember& member : model.members) {
    FunctionWriter writer{language, language.own_tables, shared, row_codes(model.row, language)};
    std::vector<steps::Value> parts = member.parts;
    if (language.parameters) parts.insert(parts.end(), member.parameters.begin(), member.parameters.end());
    for (int part = 0; part < parts.size(); ++part) {
      if (part == model.parts_for_first_result) writer.line(language.may_stop);
      writer.assign(fmt::format("parts[{}]", part), parts[part]);
    }
    const auto [body, added] = bodies.emplace(writer.lines, bodies.size() + 1);
    if (added) functions += filled(language.member_function, body->second, writer.lines);
    const auto [terms, is_new] = group_tables.emplace(std::move(writer.group_terms), group_tables.size() + 1);
    if (is_new) {
      tables += filled(language.group_table, terms->second,
                       wrapped(texts_of(terms->first, language.number), language.indent));
    }
    members.push_back(
        filled(language.member, language.number(member.share), body->second, members.size() + 1, terms->second));
    tables += writer.link_table(members.size()) + writer.number_table(members.size());
  }
  TemplateValues values = {{"functions", functions},
                           {"members", wrapped(members, language.indent)},
                           {"part_count", std::to_string(model.means.size())}};
  tables += common_steps(model, {language, language.common_tables, shared, row_codes(model.row, language)}, values);
  for (int number = 0; const steps::StoredRows& rows : shared.rows)
    tables += language.stored_table(++number, rows->cols, steps::row_by_row(*rows));
  for (int number = 0; const std::vector<int>& indices : shared.indices) {
    const std::string list = wrapped(texts_of(indices, [](int at) { return std::to_string(at); }), language.indent);
    tables += filled(language.index_table, filled(language.indices, ++number), list);
  }
  values.emplace("tables", std::move(tables));
  return values;
}

}  // namespace evinet
