#include "base/system.h"

#include <fmt/format.h>
#include <gnu/libc-version.h>
#include <malloc.h>
#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <fstream>
#include <sstream>
#include <string>

#include "base/machine_limits.h"
#include "base/sizes.h"
#include "base/variables.h"
#include "tightfit/process.h"

namespace tightfit {
namespace {

constinit std::atomic<bool> dedicated = false;

size_t status_bytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(field)) return std::stoull(line.substr(field.size())) * 1024;
  }
  return 0;
}

}  // namespace

int available_cores() {
  cpu_set_t allowed;
  const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
  return std::max(1, std::min(cores, cores_in_quota().value_or(cores)));
}

int default_threads(int processes) {
  // It may be a list, whose first number is for the outermost level.
  int wanted = 0;
  std::istringstream(variable_text("OMP_NUM_THREADS")) >> wanted;
  return wanted > 0 ? std::min(wanted, available_cores()) : std::max(1, available_cores() / processes);
}

std::string system_description() {
  utsname kernel{};
  uname(&kernel);
  return fmt::format("{} {} {}, glibc {}, {} of memory", kernel.sysname, kernel.release, kernel.machine,
                     gnu_get_libc_version(), format_bytes(physical_memory_bytes()));
}

std::string processor_name() {
  std::ifstream listing("/proc/cpuinfo");
  for (std::string line; std::getline(listing, line);) {
    const size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "";
}

size_t physical_memory_bytes() {
  return static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<size_t>(sysconf(_SC_PAGESIZE));
}

size_t resident_bytes() { return status_bytes("VmRSS:"); }

size_t peak_resident_bytes() { return status_bytes("VmHWM:"); }

void release_free_memory() { malloc_trim(0); }

void dedicate_process() { dedicated = true; }

bool process_is_dedicated() { return dedicated; }

void share_one_heap() {
  if (dedicated) mallopt(M_ARENA_MAX, 1);
}

void keep_large_blocks_off_the_heap() {
  if (!dedicated) return;
  constexpr int kLargeBytes = 32 << 10;
  mallopt(M_MMAP_THRESHOLD, kLargeBytes);
  mallopt(M_TRIM_THRESHOLD, 4 * kLargeBytes);
}

}  // namespace tightfit
