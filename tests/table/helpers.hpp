#pragma once
#include <gtest/gtest.h>

#include <initializer_list>
#include <string>
#include <vector>

#include "evinet/error.hpp"
#include "evinet/table.hpp"

namespace evinet::testing {

/// Whether `action` throws an InputError whose message holds each of `parts`.
template <class Action>
::testing::AssertionResult refuses(const Action& action, std::initializer_list<const char*> parts) {
  try {
    std::ignore = action();
  } catch (const InputError& error) {
    for (const char* part : parts) {
      if (std::string(error.what()).find(part) == std::string::npos) {
        return ::testing::AssertionFailure() << "no '" << part << "' in: " << error.what();
      }
    }
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << "nothing was refused";
}

inline bool mentions(const std::vector<std::string>& sentences, const std::string& part) {
  for (const std::string& sentence : sentences) {
    if (sentence.find(part) != std::string::npos) return true;
  }
  return false;
}

inline std::vector<double> numbers_of(const Table& table, const std::string& name) {
  const auto values = table.numbers(table.column(name));
  return {values.begin(), values.end()};
}

}  // namespace evinet::testing
