#pragma once
#include <cstddef>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "evinet/error.hpp"

// The layout of an experiment file. What its settings mean is the plan's business.
namespace evinet {

constexpr std::size_t kMaxExperimentBytes = std::size_t{1} << 20U;

/// One `name = value`.
struct Assignment {
  std::string name;
  nlohmann::json value;
  int line = 0;
};

/// A TOML table, with its settings in the order of the file.
struct Block {
  int line = 1;
  std::vector<Assignment> settings;

  /// Null if there is none of that name.
  [[nodiscard]] const Assignment* find(std::string_view name) const;
};

struct ExperimentFile {
  std::filesystem::path path;
  std::optional<Assignment> seeds;
  std::vector<Block> data;  ///< At least one.
  Block options;
  std::vector<Block> grids;  ///< At least one, which may be empty.

  /// Throws an InputError that names the line, with options spelled as this file spells them.
  [[noreturn]] void refuse(int line, const Fault& fault) const;
  [[noreturn]] void refuse(int line, const std::string& cause, const std::string& remedy = "") const {
    refuse(line, Fault{"", cause, remedy});
  }

  /// Returns `action()`. An InputError from it gets the line.
  template <class Action>
  auto at_line(int line, const Action& action) const {
    try {
      return action();
    } catch (const InputError& error) {
      refuse(line, error.fault());
    }
  }

  /// A setting's value, which must be of that type.
  [[nodiscard]] std::string text(const Assignment& setting) const;
  [[nodiscard]] int integer(const Assignment& setting) const;
};

/// Throws InputError unless the file is TOML with the parts of an experiment.
[[nodiscard]] ExperimentFile read_experiment_file(const std::filesystem::path& path);

/// The items of a list; of any other value, that value alone.
[[nodiscard]] nlohmann::json as_list(const nlohmann::json& value);

}  // namespace evinet
