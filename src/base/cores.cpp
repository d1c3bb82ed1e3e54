#include "base/cores.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <sstream>
#include <string>
#include <vector>

#include "base/parse.hpp"
#include "base/words.hpp"

namespace evinet {
namespace {

/// This process's group in a hierarchy that can hold a CPU quota.
struct ControlGroup {
  bool v2 = false;
  std::filesystem::path path;
};

bool lists_cpu(const std::string& names) { return ("," + names + ",").find(",cpu,") != std::string::npos; }

/// A line of /proc/self/cgroup is number:controllers:path. That of v2 names no controllers.
std::vector<ControlGroup> own_control_groups(const std::filesystem::path& root) {
  std::vector<ControlGroup> groups;
  std::ifstream file(root / "proc/self/cgroup");
  std::string number, controllers, path;
  while (std::getline(file, number, ':') && std::getline(file, controllers, ':') && std::getline(file, path)) {
    if (controllers.empty() || lists_cpu(controllers)) groups.push_back({controllers.empty(), path});
  }
  return groups;
}

/// mountinfo spells a space or a backslash as a backslash and three octal digits.
std::filesystem::path mount_path(std::string text) {
  for (std::size_t at = text.find('\\'); at != std::string::npos; at = text.find('\\', at + 1)) {
    text.replace(at, 4, 1, static_cast<char>(std::strtol(text.substr(at + 1, 3).c_str(), nullptr, 8)));
  }
  return text;
}

/// The folders of a group and of those above it, as far up as they are mounted.
std::vector<std::filesystem::path> group_folders(const std::filesystem::path& root, const ControlGroup& group) {
  std::vector<std::filesystem::path> folders;
  std::ifstream file(root / "proc/self/mountinfo");
  for (std::string line; std::getline(file, line);) {
    std::string unused, top_group, place, type, options;
    std::istringstream(line) >> unused >> unused >> unused >> top_group >> place;
    std::istringstream(line.substr(line.find(" - ") + 1)) >> unused >> type;
    options = line.substr(line.rfind(' ') + 1);
    if (group.v2 ? type != "cgroup2" : type != "cgroup" || !lists_cpu(options)) continue;
    const std::filesystem::path below = group.path.lexically_relative(mount_path(top_group));
    if (below.empty() || *below.begin() == "..") continue;
    folders.push_back(root / mount_path(place).relative_path());
    for (const std::filesystem::path& part : below) folders.push_back(folders.back() / part);
  }
  return folders;
}

/// A group without a quota has "max" in its place in v2, and -1 in v1.
std::optional<int> quota_in(const std::filesystem::path& folder, bool v2) {
  double time = 0, period = 0;
  if (v2) {
    std::ifstream(folder / "cpu.max") >> time >> period;
  } else {
    std::ifstream(folder / "cpu.cfs_quota_us") >> time;
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
  }
  if (time <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::min<double>(std::ceil(time / period), std::numeric_limits<int>::max()));
}

int allowed_cores() {
  std::array<cpu_set_t, 8> cores{};  // Linux is built for at most 8,192.
  sched_getaffinity(0, sizeof cores, cores.data());
  return std::max(1, CPU_COUNT_S(sizeof cores, cores.data()));
}

}  // namespace

std::optional<int> cpu_quota(const std::filesystem::path& root) {
  std::optional<int> tightest;
  for (const ControlGroup& group : own_control_groups(root)) {
    for (const std::filesystem::path& folder : group_folders(root, group)) {
      if (const auto quota = quota_in(folder, group.v2)) tightest = std::min(*quota, tightest.value_or(*quota));
    }
  }
  return tightest;
}

int default_threads() {
  if (const char* variable = std::getenv("OMP_NUM_THREADS")) {
    const std::string_view levels = variable;  // It may list a number for each level of nesting.
    if (const auto given = parse_exactly<int>(trimmed(levels.substr(0, levels.find(',')))); given > 0) return *given;
  }
  static const std::optional<int> quota = cpu_quota("/");
  const int cores = allowed_cores();
  return std::min(cores, quota.value_or(cores));
}

}  // namespace evinet
