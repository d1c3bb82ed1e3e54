#pragma once
#include <string>
#include <vector>

// Plain text for people to read.
namespace evinet {

using TextRows = std::vector<std::vector<std::string>>;

/// The rows with their cells lined up in columns, each line starting with `indent` spaces.
[[nodiscard]] std::string aligned(const TextRows& rows, int indent = 0);

/// Four significant digits; a dash for NaN.
[[nodiscard]] std::string rounded(double value);

}  // namespace evinet
