#include "commands.hpp"

namespace evinet::cli {

std::vector<std::string> rejoined(const Table& table, const std::vector<std::string>& names) {
  constexpr std::size_t kMostParts = 8;
  std::vector<std::string> result;
  for (std::size_t first = 0; first < names.size(); ++first) {
    std::string name = names[first];
    std::size_t last = first;
    while (!table.find(name) && last + 1 < names.size() && last + 1 < first + kMostParts) name += "," + names[++last];
    const bool found = table.find(name).has_value();
    result.push_back(found ? name : names[first]);
    if (found) first = last;
  }
  return result;
}

}  // namespace evinet::cli
