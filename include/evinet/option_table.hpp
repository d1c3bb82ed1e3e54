#pragma once
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "evinet/options.hpp"

// The fields of FitOptions by name, for the command line, the model file, experiment files and Python.
// Every function here throws InputError for a name or a value that is not allowed.
namespace evinet {

constexpr int kMaxPopulation = 1 << 20;
constexpr int kMaxMembers = 1024;
constexpr int kMaxThreads = 1024;

enum class OptionType { integer, number, text, choice, text_list, integer_list };

struct OptionInfo {
  std::string name;  ///< As in C++, TOML and Python: "time_limit".
  std::string flag;  ///< As on the command line: "--time-limit".
  std::string group;
  std::string value_name;  ///< What stands for the value in help: "SECONDS".
  std::string help;
  OptionType type = OptionType::text;
  std::string allowed;  ///< The range or the choices, in words; may be empty.

  [[nodiscard]] bool is_list() const { return type == OptionType::text_list || type == OptionType::integer_list; }
};

[[nodiscard]] const std::vector<OptionInfo>& option_table();
[[nodiscard]] const OptionInfo& option_named(std::string_view name);

/// Sets one option from text; check_options checks its range. A list is separated by commas; write a comma within an
/// item as "\,".
void set_option(FitOptions& options, std::string_view name, std::string_view text);

/// As set_option, from a list's items, each taken as it is. An option that is not a list takes one item.
void set_option_items(FitOptions& options, std::string_view name, const std::vector<std::string>& items);

/// An option's value as set_option reads it, or nothing if it is unset or an empty list.
[[nodiscard]] std::optional<std::string> option_text(const FitOptions& options, std::string_view name);

/// The items of a list that is written as set_option reads it.
[[nodiscard]] std::vector<std::string> split_list(std::string_view text);

/// A JSON object of the options that are set.
[[nodiscard]] std::string options_to_json(const FitOptions& options);

/// `base` with the options of a JSON object set. A value has its natural type, or is text as set_option reads it;
/// null gives an option its default.
[[nodiscard]] FitOptions options_from_json(std::string_view json, FitOptions base = {});

/// Refuses values out of range and combinations that mean nothing, before or after with_preset.
void check_options(const FitOptions& options);

/// `threads`, checked, or the number of cores that this process may use.
[[nodiscard]] int thread_count(std::optional<int> threads);

}  // namespace evinet
