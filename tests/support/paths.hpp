#pragma once
#include <filesystem>
#include <optional>
#include <string>

/// Tests run in the root of the source tree.
namespace evinet::testing {

/// A public data file under $EVINET_SHARED (default ../shared), or nothing if it is absent: then skip the test.
std::optional<std::filesystem::path> shared_file(const std::string& relative);

}  // namespace evinet::testing
