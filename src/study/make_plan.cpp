// From an experiment file's settings to its cells, checking each.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/json_text.hpp"
#include "base/words.hpp"
#include "evinet/option_table.hpp"
#include "options/fields.hpp"
#include "study/plan.hpp"

namespace evinet {
namespace {

bool holds(const std::vector<std::string>& names, std::string_view name) { return std::ranges::count(names, name) > 0; }

/// Options that concern the whole experiment, and not one run.
bool is_experiment_option(std::string_view name) { return name == "threads" || name == "device" || name == "seed"; }

bool names_columns(const OptionInfo& option) { return option.value_name.starts_with("COL"); }

FitOptions with_setting(FitOptions options, const Assignment& setting) {
  return options_from_json(json_text(nlohmann::json{{setting.name, setting.value}}), std::move(options));
}

class Planner {
 public:
  explicit Planner(ExperimentFile file) : file_(std::move(file)), plan_{.file = file_.path} {}

  Plan make() && {
    check_names();
    read_experiment_options();
    for (const Block& block : file_.data) {
      DataSet data = read_data_set(file_, block);
      if (holds(data_names_, data.name)) {
        file_.refuse(block.line, fmt::format("two data sets are called {}.", in_quotes(data.name)),
                     "Give each its own `name`.");
      }
      data_names_.push_back(data.name);
      plan_.data.push_back(std::move(data));
    }
    for (const Block& grid : file_.grids) check_grid(grid);
    for (int data = 0; data < std::ssize(plan_.data); ++data) add_cells(data);
    return std::move(plan_);
  }

 private:
  /// `own` lists what the block may hold besides options of fit.
  void check_names(const Block& block, const std::vector<std::string>& own) const {
    std::vector<std::string> known = own;
    for (const OptionInfo& option : option_table()) known.push_back(option.name);
    for (const auto& [name, value, line] : block.settings) {
      if (!holds(known, name)) {
        if (holds(data_setting_names(), name)) file_.refuse(line, fmt::format("`{}` belongs under [[data]].", name));
        file_.refuse(line, fmt::format("there is no setting {}.{}", in_quotes(name), suggestion(name, known)));
      }
      if (name == "checkpoint") file_.refuse(line, "a batch resumes by itself, run by run.", "Remove `checkpoint`.");
      if (is_experiment_option(name) && &block != &file_.options) {
        file_.refuse(line, name == "seed" ? "list the seeds above the first heading, as in seeds = [0, 1, 2]."
                                          : fmt::format("`{}` is for the whole batch. Put it under [options].", name));
      }
    }
  }

  void check_names() const {
    check_names(file_.options, {});
    for (const Block& data : file_.data) check_names(data, data_setting_names());
    for (const Block& grid : file_.grids) check_names(grid, {"data"});
  }

  void apply(const Assignment& setting, FitOptions& options) const {
    if (setting.value.is_array() && !option_named(setting.name).is_list()) {
      file_.refuse(setting.line, fmt::format("`{}` takes one value.", setting.name),
                   "To try several, list them under [grid], in one pair of brackets.");
    }
    options = file_.at_line(setting.line, [&] {
      check_ranges(with_setting({}, setting));
      return with_setting(options, setting);
    });
  }

  void read_experiment_options() {
    FitOptions options;
    for (const Assignment& setting : file_.options.settings) apply(setting, options);
    plan_.resources = {options.threads, options.device};
    if (!file_.seeds) {
      plan_.seeds = {options.seed};
      return;
    }
    if (const Assignment* seed = file_.options.find("seed"))
      file_.refuse(seed->line, "`seeds` is given.", "Remove `seed`.");
    const auto refuse_seeds = [&, line = file_.seeds->line] {
      file_.refuse(line, "`seeds` must list different whole numbers, 0 or more, as in seeds = [0, 1, 2].");
    };
    if (!file_.seeds->value.is_array() || file_.seeds->value.empty()) refuse_seeds();
    std::set<std::uint64_t> seen;
    for (const auto& seed : file_.seeds->value) {
      if (!seed.is_number_integer() || seed < 0 || !seen.insert(seed.get<std::uint64_t>()).second) refuse_seeds();
      plan_.seeds.push_back(seed.get<std::uint64_t>());
    }
  }

  void check_grid(const Block& grid) {
    double combinations = 1;
    for (const Assignment& setting : grid.settings) {
      const nlohmann::json values = as_list(setting.value);
      if (values.empty()) file_.refuse(setting.line, fmt::format("`{}` lists no value.", setting.name), "Give one.");
      if (setting.name != "data") {
        combinations *= static_cast<double>(values.size());
        if (!holds(plan_.varied, setting.name)) plan_.varied.push_back(setting.name);
        continue;
      }
      for (const auto& value : values) {
        const std::string name = file_.text({setting.name, value, setting.line});
        if (holds(data_names_, name)) continue;
        file_.refuse(setting.line,
                     fmt::format("there is no data set {}.{}", in_quotes(name), suggestion(name, data_names_)));
      }
    }
    if (combinations > kMaxCombinations) refuse_size(grid);
  }

  [[noreturn]] void refuse_size(const Block& grid) const {
    file_.refuse(grid.line,
                 fmt::format("an experiment may have {} combinations over all its data sets, and {} runs.",
                             kMaxCombinations, kMaxRuns),
                 "Split it into several files.");
  }

  /// The last setting changes fastest.
  static std::vector<std::vector<Assignment>> combinations_of(const Block& grid) {
    std::vector<std::vector<Assignment>> combinations(1);
    for (const Assignment& setting : grid.settings) {
      if (setting.name == "data") continue;
      std::vector<std::vector<Assignment>> longer;
      for (const std::vector<Assignment>& start : combinations) {
        for (const auto& value : as_list(setting.value)) {
          longer.emplace_back(start).push_back({setting.name, value, setting.line});
        }
      }
      combinations = std::move(longer);
    }
    return combinations;
  }

  void add_cells(int data) {
    const std::size_t before = plan_.cells.size();
    labels_.clear();
    checked_columns_.clear();
    for (const Block& grid : file_.grids) {
      if (const Assignment* only = grid.find("data")) {
        const nlohmann::json names = as_list(only->value);
        if (std::find(names.begin(), names.end(), data_names_[data]) == names.end()) continue;
      }
      for (const std::vector<Assignment>& combination : combinations_of(grid)) add_cell(data, grid, combination);
    }
    if (plan_.cells.size() == before) {
      file_.refuse(file_.data[data].line, "no grid runs this data set.", "Name it in a grid's `data`, or remove it.");
    }
  }

  void add_cell(int index, const Block& grid, const std::vector<Assignment>& combination) {
    DataSet& data = plan_.data[index];
    // Later settings win.
    std::vector<Assignment> settings;
    for (const auto* part : {&file_.options.settings, &file_.data[index].settings, &combination}) {
      for (const Assignment& setting : *part) {
        if (is_experiment_option(setting.name) || holds(data_setting_names(), setting.name)) continue;
        std::erase_if(settings, [&](const Assignment& older) { return older.name == setting.name; });
        settings.push_back(setting);
      }
    }
    Cell cell{
        .data = index, .options = options_of(settings, data.table), .first = plan_.cells.empty() ? 0 : plan_.size()};
    std::vector<std::string> parts;
    parts.reserve(combination.size());
    for (const Assignment& setting : combination) {
      parts.push_back(setting.name + "=" + option_text(cell.options, setting.name).value_or(""));
    }
    cell.label = parts.empty() ? "default" : fmt::to_string(fmt::join(parts, " "));
    for (const std::string& name : plan_.varied) cell.varied.push_back(option_text(cell.options, name).value_or(""));

    check_cell(cell, settings);
    if (const auto [other, added] = labels_.emplace(options_to_json(cell.options), cell.label); !added) {
      file_.refuse(
          grid.line,
          fmt::format("{} repeats {} on {}.", in_quotes(cell.label), in_quotes(other->second), in_quotes(data.name)),
          "List each combination once.");
    }
    const std::int64_t runs = std::ssize(plan_.seeds) * data.splits;
    if (cell.first + runs > kMaxRuns || std::ssize(plan_.cells) == kMaxCombinations) refuse_size(grid);
    cell.runs = static_cast<int>(runs);
    plan_.cells.push_back(std::move(cell));
  }

  [[nodiscard]] FitOptions options_of(const std::vector<Assignment>& settings, const Table& table) const {
    FitOptions options;
    for (const Assignment& setting : settings) {
      apply(setting, options);
      const OptionInfo& option = option_named(setting.name);
      if (!names_columns(option)) continue;
      file_.at_line(setting.line, [&] {
        // A column's name may hold commas.
        if (setting.value.is_string() && table.find(file_.text(setting))) {
          set_option_items(options, option.name, {file_.text(setting)});
          return;
        }
        for (const std::string& name : split_list(option_text(options, option.name).value_or(""))) {
          std::ignore = table.column(name);
        }
      });
    }
    return options;
  }

  /// Refuses options that contradict each other or do not suit the data.
  void check_cell(const Cell& cell, const std::vector<Assignment>& settings) {
    const Block& block = file_.data[cell.data];
    if (cell.options.target.empty())
      file_.refuse(block.line, "this data set has no target.", "Add target = \"COLUMN\".");
    // Many combinations treat the columns alike, and a long table is checked once for them all.
    std::vector<std::optional<std::string>> columns = {option_text(cell.options, "task")};
    for (const OptionInfo& option : option_table()) {
      if (names_columns(option)) columns.push_back(option_text(cell.options, option.name));
    }
    try {
      check_options(cell.options);
      if (checked_columns_.insert(columns).second) check_data_set(plan_.data[cell.data], cell.options);
    } catch (const InputError& error) {
      Fault fault = error.fault();
      const bool of_combination = !plan_.varied.empty() && fault.place.empty() && !fault.cause.options().empty();
      if (of_combination) {
        fault =
            fault.with_remedy(fmt::format("(For {} on {}.)", printable(cell.label), printable(data_names_[cell.data])));
      }
      file_.refuse(blamed_line(fault, {block.line, settings}, block), fault);
    }
  }

  /// The line that sets the option at fault, or failing that another that the fault names, or else that of the data
  /// set.
  static int blamed_line(const Fault& fault, const Block& options, const Block& data) {
    std::vector<std::string> names = fault.whole().options();
    names.insert(names.begin(), fault.option);
    for (const std::string& name : names) {
      for (const Block* block : {&options, &data}) {
        if (const Assignment* setting = block->find(name)) return setting->line;
      }
    }
    return data.line;
  }

  const ExperimentFile file_;
  Plan plan_;
  std::vector<std::string> data_names_;
  // Of the data set in hand.
  std::map<std::string, std::string> labels_;
  std::set<std::vector<std::optional<std::string>>> checked_columns_;
};

}  // namespace

Plan make_plan(const std::filesystem::path& path) { return Planner(read_experiment_file(path)).make(); }

}  // namespace evinet
