#include "base/memory_limits.h"

#include <algorithm>
#include <fstream>
#include <limits>
#include <optional>
#include <sstream>
#include <string>

#include "base/system.h"

namespace tightfit {
namespace {

// The files of one version of cgroups.
struct Spelling {
  const char* mount;
  const char* limit;
  const char* usage;
  std::string stat_prefix;
};

std::optional<size_t> number_in(const Path& file) {
  size_t number = 0;
  return std::ifstream(file) >> number ? std::optional(number) : std::nullopt;
}

std::optional<size_t> number_after(const Path& file, const std::string& name) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    std::string first;
    size_t number = 0;
    if (std::istringstream(line) >> first >> number && first == name) return number;
  }
  return std::nullopt;
}

// Inside a container the group's own folder may be mounted as the root, so every level that exists is looked at.
void apply_groups(const Path& root, const Spelling& spelling, const Path& group, MemoryLimits& limits) {
  for (Path level = group.relative_path();; level = level.parent_path()) {
    const Path folder = root / spelling.mount / level;
    if (const std::optional<size_t> limit = number_in(folder / spelling.limit)) {
      const auto stat = [&](const char* name) {
        return number_after(folder / "memory.stat", spelling.stat_prefix + name).value_or(0);
      };
      const size_t usage = number_in(folder / spelling.usage).value_or(0);
      const size_t held = usage - std::min(usage, stat("active_file") + stat("inactive_file"));
      limits.total_bytes = std::min(limits.total_bytes, *limit);
      limits.available_bytes = std::min(limits.available_bytes, *limit - std::min(*limit, held));
    }
    if (level.empty()) return;
  }
}

}  // namespace

MemoryLimits read_memory_limits(const Path& root) {
  const auto machine = [&](const char* name) {
    const std::optional<size_t> kibibytes = number_after(root / "proc/meminfo", name);
    return kibibytes ? *kibibytes * 1024 : physical_memory_bytes();
  };
  MemoryLimits limits{machine("MemTotal:"), machine("MemAvailable:")};

  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string controllers, group; groups.ignore(std::numeric_limits<std::streamsize>::max(), ':') &&
                                       std::getline(groups, controllers, ':') && std::getline(groups, group);) {
    if (controllers.empty()) {
      for (const char* limit : {"memory.max", "memory.high"}) {
        apply_groups(root, {"sys/fs/cgroup", limit, "memory.current", ""}, group, limits);
      }
    } else if (("," + controllers + ",").find(",memory,") != std::string::npos) {
      apply_groups(root, {"sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"}, group,
                   limits);
    }
  }
  return limits;
}

}  // namespace tightfit
