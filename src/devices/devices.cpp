#include "devices/devices.h"

#include <algorithm>
#include <vector>

#include "backends/xla/discovery/hardware.h"
#include "base/error.h"
#include "base/machine_limits.h"
#include "base/sizes.h"
#include "base/system.h"
#include "base/wording.h"
#include "console/console.h"
#include "devices/cluster.h"
#include "devices/opened_device.h"
#include "devices/precision.h"

namespace tightfit {
namespace {

using pjrt::Platform;

constexpr size_t kLeastMemory = 1024;
// A default budget is a multiple of this, so that it seldom changes between runs.
constexpr size_t kBudgetUnit = 64 * kMebibyte;

std::optional<size_t> size_in(std::string_view flag, const std::string& text) {
  if (text.empty()) return std::nullopt;
  const std::optional<size_t> bytes = parse_size(text);
  if (!bytes) refuse("{}: {} is not a size.\nWrite it like 15GiB, 6.5GB or 900MiB.", flag, in_quotes(text));
  if (*bytes < kLeastMemory) {
    refuse("{}: {} is only {}.\nGive a unit, as in 15GiB.", flag, in_quotes(text),
           counted(static_cast<int64_t>(*bytes), "byte"));
  }
  return bytes;
}

std::optional<size_t> wanted_memory(const Resources& resources) {
  return size_in("--device-memory", resources.device_memory);
}

// A plan may be meant for a larger machine, so only a job that runs is held to this one's size.
size_t host_budget(const Resources& resources, bool runs, size_t ranks_on_host, Observer& observer) {
  const MemoryLimits limits = read_memory_limits(system_root());
  const std::optional<size_t> wanted = size_in("--memory", resources.memory);
  const std::string each = ranks_on_host > 1 ? fmt::format(" for each of this host's {} ranks", ranks_on_host) : "";
  if (!wanted) {
    // The margin is for the kernel's tables, files on their way to the disk, and other programs.
    const size_t margin = std::min(limits.available_bytes / 2, limits.available_bytes / 20 + kBudgetUnit);
    const size_t budget = (limits.available_bytes - margin) / ranks_on_host / kBudgetUnit * kBudgetUnit;
    observer.fact("memory", fmt::format("up to {}{}, of {} available", format_bytes(budget), each,
                                        format_bytes(limits.available_bytes)));
    return budget;
  }
  if (*wanted > limits.total_bytes && runs) {
    refuse("--memory: {} is more than the {} that this machine or container has.\nLower it, or leave it out.",
           resources.memory, format_bytes(limits.total_bytes));
  }
  observer.fact("memory", "up to " + format_bytes(*wanted) + each);
  if (*wanted > limits.available_bytes / ranks_on_host) {
    observer.note(fmt::format("--memory{} is more than the {} that is available here now.", each,
                              format_bytes(limits.available_bytes)));
  }
  return *wanted;
}

// Returns the given flags that mean nothing to the cpu back end.
std::vector<std::string_view> flags_for_xla(const Resources& resources) {
  std::vector<std::string_view> flags;
  if (!resources.device_memory.empty()) flags.emplace_back("--device-memory");
  if (!resources.dump_stablehlo.empty()) flags.emplace_back("--dump-stablehlo");
  return flags;
}

DeviceName checked_name(const Resources& resources) {
  const DeviceName name = parse_device_name(resources.device);
  wanted_memory(resources);
  size_in("--memory", resources.memory);
  rank_timeout_in(resources.rank_timeout);
  if (name.automatic) return name;
  check_precision(resources, name);
  if (name.platform) return name;
  if (const std::vector<std::string_view> flags = flags_for_xla(resources); !flags.empty()) {
    refuse("{}: does not apply to --device cpu.\nLeave it out, or choose tpu, cuda or xla-cpu.", flags.front());
  }
  return name;
}

DeviceName best_device() {
  for (const Platform platform : kAcceleratorsByPreference) {
    const Finding finding = survey(platform);
    if (finding.obstacle.empty()) return {.automatic = true, .platform = platform};
    if (finding.hardware.empty()) continue;
    warn(fmt::format("this job will not use {}: {}\nPass --device cpu to use the CPU without this warning.",
                     finding.hardware, finding.obstacle));
  }
  return {.automatic = true};
}

Path dump_folder(const Resources& resources) {
  std::error_code error;
  if (!resources.dump_stablehlo.empty()) std::filesystem::create_directories(resources.dump_stablehlo, error);
  if (error) {
    refuse("--dump-stablehlo: {} cannot be a folder: {}.\nName another.", resources.dump_stablehlo, error.message());
  }
  return resources.dump_stablehlo;
}

Compute open(DeviceName name, const Resources& resources, bool runs, const std::string& earlier_precision,
             Observer& observer) {
  const Cluster cluster(resources.rank_timeout, observer);
  const size_t host_memory = host_budget(resources, runs, cluster.share().ranks_on_host, observer);
  if (name.automatic) name = best_device();
  Ranks* ranks = cluster.ranks_for(name);
  check_precision(resources, name);
  const std::optional<size_t> memory = name.platform ? wanted_memory(resources) : std::nullopt;
  const int threads = thread_count(resources.threads.value_or(default_threads(cluster.share().ranks_on_own_cores)));
  OpenedDevice device(name, {.threads = threads, .dump_folder = name.platform ? dump_folder(resources) : Path()},
                      {.most_bytes = memory}, ranks);
  device.has_bf16 = cluster.holds_on_all(device.has_bf16);
  device.gains_by_int16 = cluster.holds_on_all(device.gains_by_int16);
  if (memory && device.reported_memory && *memory > *device.reported_memory) {
    refuse(
        "--device-memory: {} is more than the {} that each device of {} has for programs.\nLower it, or leave it out.",
        resources.device_memory, format_bytes(*device.reported_memory), device.name);
  }

  const std::optional<size_t> limit = memory ? memory : device.default_memory();
  observer.fact("device", fmt::format("{}, {}{}", device.name, device.details,
                                      limit ? ", up to " + format_bytes(*limit) + " a device" : ""));
  const DType precision = precision_for(resources, device, cluster.of_first_rank(earlier_precision));
  report_precision(precision, device, observer);
  if (!name.platform) {
    for (const std::string_view flag : flags_for_xla(resources)) {
      observer.note(fmt::format("{} is ignored, since this job is on the CPU.", flag));
    }
    if (ranks == nullptr && resources.layout != "auto")
      observer.note("--layout is ignored, since this job is one process on the CPU.");
  }
  return {.backend = std::move(device.backend),
          .device = device.name,
          .precision = precision,
          .threads = threads,
          .device_memory = limit,
          .host_memory = host_memory,
          .host_memory_is_all = resources.memory.empty()};
}

}  // namespace

int thread_count(std::optional<int64_t> wanted) { return wanted ? static_cast<int>(*wanted) : default_threads(); }

void check_resources(const Resources& resources) {
  if (!checked_name(resources).is_absent()) return;
  refuse(
      "--device {}: stands for a device that is not attached, which only tightfit plan takes.\n"
      "On a machine that has one, pass --device {}.",
      resources.device, resources.device.substr(0, resources.device.find(':')));
}

Compute open_device(const Resources& resources, Observer& observer, const std::string& earlier_precision) {
  check_resources(resources);
  return open(parse_device_name(resources.device), resources, true, earlier_precision, observer);
}

Compute open_device_for_plan(const Resources& resources, Observer& observer) {
  return open(checked_name(resources), resources, false, "", observer);
}

}  // namespace tightfit
