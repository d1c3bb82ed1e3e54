#pragma once
#include <cstdint>

/// Limits on a table and its encoding. docs/limits.md states them to users.
namespace evinet {

inline constexpr std::int64_t kMaxTableBytes = 4'000'000'000;     // Offsets into a column's text are 32 bits wide.
inline constexpr std::int64_t kMaxUnpackedBytes = 1'000'000'000;  // A megabyte of gzip can hold as much.
inline constexpr int kMaxWorkbookItems = 10'000;
inline constexpr int kMaxXmlDepth = 100;
inline constexpr int kMaxLines = 100'000'000;
inline constexpr int kMaxLineBytes = 4'000'000;
inline constexpr int kMaxRows = 10'000'000;
inline constexpr int kMaxColumns = 50'000;
inline constexpr std::int64_t kMaxCells = 100'000'000;
inline constexpr std::int64_t kMaxEncodedCells = 250'000'000;
inline constexpr int kMaxLevels = 1'000;
inline constexpr int kMaxGroups = 200'000;
inline constexpr int kMaxClasses = 200;
inline constexpr int kMaxFeatures = 100'000;
inline constexpr double kMaxMagnitude = 1e100;  // Sums of squares stay finite.

}  // namespace evinet
