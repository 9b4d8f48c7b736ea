#include "ranks/host_share.h"

#include <sched.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <fstream>
#include <set>

namespace tightfit {
namespace {

// Containers on one machine have names of their own, and share its kernel.
std::string host_identity(const Path& root) {
  std::string boot;
  if (std::ifstream(root / "proc/sys/kernel/random/boot_id") >> boot) return boot;
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace

HostShare share_of_host(Ranks& ranks, const Path& root) {
  cpu_set_t own;
  if (sched_getaffinity(0, sizeof own, &own) != 0) std::memset(&own, 0xff, sizeof own);
  const std::vector<std::string> hosts = ranks.gather(host_identity(root));
  std::vector<cpu_set_t> cores(hosts.size());
  ranks.channel().all_gather(std::as_bytes(std::span(&own, 1)), std::as_writable_bytes(std::span(cores)));

  HostShare share{static_cast<int>(std::set(hosts.begin(), hosts.end()).size()), 0, 0};
  for (size_t rank = 0; rank < hosts.size(); ++rank) {
    if (hosts[rank] != hosts[ranks.rank()]) continue;
    ++share.ranks_on_host;
    CPU_AND(&cores[rank], &cores[rank], &own);
    if (CPU_COUNT(&cores[rank]) > 0) ++share.ranks_on_own_cores;
  }
  return share;
}

}  // namespace tightfit
