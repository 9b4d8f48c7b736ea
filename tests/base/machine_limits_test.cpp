#include "base/machine_limits.h"

#include "helpers.h"

namespace tightfit {
namespace {

struct Limits : testing::Test {
  Limits() { put("proc/meminfo", "MemTotal:  1000 kB\nMemFree: 100 kB\nMemAvailable:  800 kB\n"); }

  void put(const std::string& name, std::string_view content) const {
    create_directories((root.path() / name).parent_path());
    root.write(name, content);
  }
  std::pair<size_t, size_t> read() const {
    const MemoryLimits limits = read_memory_limits(root.path());
    return {limits.total_bytes, limits.available_bytes};
  }

  ScratchFolder root;
};

using Bytes = std::pair<size_t, size_t>;

TEST_F(Limits, AreTheMachinesWhereNoGroupHasOne) {
  put("proc/self/cgroup", "4:memory:/job\n0::/job\n");
  put("sys/fs/cgroup/job/memory.max", "max\n");
  put("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "9223372036854771712\n");
  EXPECT_EQ(read(), Bytes(1024000, 819200));
}

TEST_F(Limits, AreTheTightestOfAVersion2GroupAndItsParents) {
  put("proc/self/cgroup", "0::/pod/job\n");
  put("sys/fs/cgroup/pod/job/memory.max", "600000\n");
  put("sys/fs/cgroup/pod/memory.max", "700000\n");
  put("sys/fs/cgroup/pod/memory.current", "500000\n");
  put("sys/fs/cgroup/pod/memory.stat", "anon 200000\nactive_file 100000\ninactive_file 200000\n");
  EXPECT_EQ(read(), Bytes(600000, 500000));
}

TEST_F(Limits, AreFoundInAVersion1GroupThatIsMountedAsTheRoot) {
  put("proc/self/cgroup", "5:cpu,cpuacct:/docker/abc\n4:blkio,memory:/docker/abc\n");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "400000\n");
  put("sys/fs/cgroup/memory/memory.usage_in_bytes", "150000\n");
  put("sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 50000\n");
  EXPECT_EQ(read(), Bytes(400000, 300000));
}

TEST_F(Limits, AQuotaOfCoresIsTheTightestUpTheTree) {
  put("proc/self/cgroup", "3:cpuset:/other\n0::/pod/job\n");
  put("sys/fs/cgroup/pod/job/cpu.max", "max 100000\n");
  EXPECT_EQ(cores_in_quota(root.path()), std::nullopt);
  put("sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
  put("sys/fs/cgroup/cpu.max", "800000 100000\n");
  EXPECT_EQ(cores_in_quota(root.path()), 3);

  put("proc/self/cgroup", "5:cpu,cpuacct:/slurm/job\n");
  put("sys/fs/cgroup/cpu/slurm/job/cpu.cfs_quota_us", "-1\n");
  put("sys/fs/cgroup/cpu/slurm/cpu.cfs_quota_us", "200000\n");
  for (const char* level : {"slurm", "slurm/job"})
    put(std::string("sys/fs/cgroup/cpu/") + level + "/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(cores_in_quota(root.path()), 2);
}

}  // namespace
}  // namespace tightfit
