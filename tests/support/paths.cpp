#include "support/paths.hpp"

#include <cstdlib>

namespace evinet::testing {

std::optional<std::filesystem::path> shared_file(const std::string& relative) {
  const char* root = std::getenv("EVINET_SHARED");
  auto path = std::filesystem::path(root != nullptr ? root : "../shared") / relative;
  if (!std::filesystem::exists(path)) return std::nullopt;
  return path;
}

}  // namespace evinet::testing
