#pragma once
#include <optional>
#include <string>
#include <vector>

#include "evinet/evinet.h"
#include "evinet/model.hpp"
#include "evinet/table.hpp"

/// A file's table, or else the columns so far.
struct evinet_table {
  std::optional<evinet::Table> file;
  std::string name;
  evinet::ReadOptions options;
  std::vector<evinet::NamedColumn> columns;

  [[nodiscard]] evinet::Table table() const { return file ? *file : evinet::Table(columns, name, options); }
};

struct evinet_model {
  evinet::Model model;
};

struct evinet_result {
  /// It may be moved, but a copy's pointers would be the original's.
  struct Column {
    std::string name;
    std::vector<double> numbers;
    std::vector<std::string> strings;
    std::vector<const char*> pointers;  ///< To the strings.
  };

  std::optional<std::string> text;
  std::vector<std::string> warnings;
  std::size_t rows = 0;
  std::vector<Column> columns;

  /// Each throws InputError if a name is taken.
  void add(std::string name, std::vector<double> numbers);
  void add(std::string name, std::vector<std::string> strings);
  void add(const evinet::Prediction& prediction);
};
