#include "base/machine_limits.h"

#include <algorithm>
#include <fstream>
#include <limits>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "base/arithmetic.h"
#include "base/system.h"

namespace tightfit {
namespace {

// The files of one version of cgroups.
struct Spelling {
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

struct Group {
  Path folder;
  bool is_version_2;
};

// The process's groups under one controller, and all those above them. Inside a container the group's own folder may be
// mounted as the root, so some of the folders may not exist.
std::vector<Group> groups_of(const Path& root, const std::string& controller) {
  std::vector<Group> groups;
  std::ifstream listing(root / "proc/self/cgroup");
  for (std::string controllers, group; listing.ignore(std::numeric_limits<std::streamsize>::max(), ':') &&
                                       std::getline(listing, controllers, ':') && std::getline(listing, group);) {
    const bool is_version_2 = controllers.empty();
    if (!is_version_2 && ("," + controllers + ",").find("," + controller + ",") == std::string::npos) continue;
    for (Path level = Path(group).relative_path();; level = level.parent_path()) {
      groups.push_back({root / "sys/fs/cgroup" / (is_version_2 ? "" : controller) / level, is_version_2});
      if (level.empty()) break;
    }
  }
  return groups;
}

void apply_group(const Path& folder, const Spelling& spelling, MemoryLimits& limits) {
  const std::optional<size_t> limit = number_in(folder / spelling.limit);
  if (!limit) return;
  const auto stat = [&](const char* name) {
    return number_after(folder / "memory.stat", spelling.stat_prefix + name).value_or(0);
  };
  const size_t usage = number_in(folder / spelling.usage).value_or(0);
  const size_t held = usage - std::min(usage, stat("active_file") + stat("inactive_file"));
  limits.total_bytes = std::min(limits.total_bytes, *limit);
  limits.available_bytes = std::min(limits.available_bytes, *limit - std::min(*limit, held));
}

}  // namespace

MemoryLimits read_memory_limits(const Path& root) {
  const auto machine = [&](const char* name) {
    const std::optional<size_t> kibibytes = number_after(root / "proc/meminfo", name);
    return kibibytes ? *kibibytes * 1024 : physical_memory_bytes();
  };
  MemoryLimits limits{machine("MemTotal:"), machine("MemAvailable:")};

  for (const auto& [folder, is_version_2] : groups_of(root, "memory")) {
    if (is_version_2) {
      for (const char* limit : {"memory.max", "memory.high"})
        apply_group(folder, {limit, "memory.current", ""}, limits);
    } else {
      apply_group(folder, {"memory.limit_in_bytes", "memory.usage_in_bytes", "total_"}, limits);
    }
  }
  return limits;
}

std::optional<int> cores_in_quota(const Path& root) {
  std::optional<int> least;
  for (const auto& [folder, is_version_2] : groups_of(root, "cpu")) {
    int64_t quota = 0;
    int64_t period = 0;
    if (is_version_2) {
      std::ifstream(folder / "cpu.max") >> quota >> period;
    } else {
      std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
      std::ifstream(folder / "cpu.cfs_period_us") >> period;
    }
    if (quota <= 0 || period <= 0) continue;
    const auto cores = static_cast<int>(divide_up(quota, period));
    least = std::min(cores, least.value_or(cores));
  }
  return least;
}

}  // namespace tightfit
