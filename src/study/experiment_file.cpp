// The only file that includes toml++.
#include "study/experiment_file.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/files.hpp"
#include "base/words.hpp"
#include "table/lines.hpp"

namespace evinet {
namespace {

/// toml++ recurses once for each part of a dotted key, without a limit.
constexpr int kMaxDotsInLine = 1000;

int line_of(const toml::node& node) { return static_cast<int>(node.source().begin.line); }

nlohmann::json setting_value(const ExperimentFile& file, std::string_view name, const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* integer = node.as_integer()) return integer->get();
  if (const auto* flag = node.as_boolean()) return flag->get();
  if (const auto* number = node.as_floating_point(); number != nullptr && std::isfinite(number->get())) {
    return number->get();
  }
  const toml::array* items = node.as_array();
  if (items == nullptr) {
    file.refuse(line_of(node), fmt::format("{} must be text in quotes, a finite number or a list.", in_quotes(name)));
  }
  auto list = nlohmann::json::array();
  for (const toml::node& item : *items) list.push_back(setting_value(file, name, item));
  return list;
}

Block block_of(const ExperimentFile& file, std::string_view name, const toml::node& node) {
  const toml::table* table = node.as_table();
  if (table == nullptr) {
    file.refuse(line_of(node), fmt::format("{} must be a heading with settings under it: write {}.", name,
                                           name == "data" ? "[[data]]" : fmt::format("[{}]", name)));
  }
  Block block{.line = line_of(node)};
  for (const auto& [key, value] : *table) {
    block.settings.push_back({std::string(key.str()), setting_value(file, key.str(), value), line_of(value)});
  }
  std::ranges::stable_sort(block.settings, {}, &Assignment::line);
  if (const Assignment* seeds = block.find("seeds")) {
    file.refuse(seeds->line, "seeds belongs to the whole experiment.", "Move it above the first heading.");
  }
  return block;
}

/// Both [name] and [[name]].
std::vector<Block> blocks_of(const ExperimentFile& file, std::string_view name, const toml::node& node) {
  if (!node.is_array_of_tables()) return {block_of(file, name, node)};
  std::vector<Block> blocks;
  for (const toml::node& item : *node.as_array()) blocks.push_back(block_of(file, name, item));
  return blocks;
}

toml::table parse_toml(const ExperimentFile& file) {
  const std::string text = read_file(file.path, kMaxExperimentBytes);
  int line = 1;
  int dots = 0;
  for (const char letter : text) {
    if (letter == '\n') ++line, dots = 0;
    if (letter == '.' && ++dots > kMaxDotsInLine) {
      file.refuse(line, fmt::format("a line may hold {} dots.", kMaxDotsInLine), "Break a long list over lines.");
    }
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    file.refuse(static_cast<int>(error.source().begin.line),
                fmt::format("not valid TOML at column {}: {}.", error.source().begin.column, error.description()),
                "The file must be UTF-8, with text in quotes and paths written with /.");
  }
}

}  // namespace

const Assignment* Block::find(std::string_view name) const {
  const auto found = std::ranges::find(settings, name, &Assignment::name);
  return found == settings.end() ? nullptr : &*found;
}

void ExperimentFile::refuse(int line, const Fault& fault) const {
  // The options are this file's settings, whichever front end shows the error.
  const auto setting = [](const std::string& name) { return "`" + name + "`"; };
  const Fault spelled{fault.place, fault.cause.text(setting), fault.remedy.text(setting), fault.option};
  throw InputError(spelled.within(line_place(input_name(path), line)));
}

std::string ExperimentFile::text(const Assignment& setting) const {
  if (!setting.value.is_string()) refuse(setting.line, fmt::format("`{}` must be text in quotes.", setting.name));
  return setting.value.get<std::string>();
}

int ExperimentFile::integer(const Assignment& setting) const {
  if (!setting.value.is_number_integer() || !std::in_range<int>(setting.value.get<std::int64_t>())) {
    refuse(setting.line, fmt::format("`{}` must be one whole number, of nine digits at most.", setting.name));
  }
  return setting.value.get<int>();
}

ExperimentFile read_experiment_file(const std::filesystem::path& path) {
  ExperimentFile file{.path = path, .grids = {Block()}};
  const toml::table root = parse_toml(file);
  for (const auto& [key, node] : root) {
    const std::string_view name = key.str();
    if (name == "seeds") {
      file.seeds = {"seeds", setting_value(file, name, node), line_of(node)};
    } else if (name == "data") {
      file.data = blocks_of(file, name, node);
    } else if (name == "options") {
      file.options = block_of(file, name, node);
    } else if (name == "grid") {
      file.grids = blocks_of(file, name, node);
    } else {
      const std::vector<std::string> parts = {"seeds", "data", "options", "grid"};
      file.refuse(line_of(node), fmt::format("{} is not a part of an experiment, which has seeds, [[data]], [options] "
                                             "and [grid].{}",
                                             in_quotes(name), suggestion(name, parts)));
    }
  }
  if (file.data.empty()) file.refuse(1, "there is no data set.", "Add a heading [[data]], with `table` and `target`.");
  return file;
}

nlohmann::json as_list(const nlohmann::json& value) {
  return value.is_array() ? value : nlohmann::json::array({value});
}

}  // namespace evinet
