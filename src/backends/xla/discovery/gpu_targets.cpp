#include "backends/xla/discovery/gpu_targets.h"

#include <fmt/format.h>

#include <array>

#include "base/sizes.h"

namespace tightfit {
namespace {

constexpr GpuCard kT4 = {"Tesla T4", 75, 14'912, 40, 64, 1024, 64, 4, 320, 1.59};

constexpr std::array<GpuTarget, 6> kTargets = {{
    {"cuda:t4", kT4},
    {"cuda:t4x2", kT4, 2},
    {"cuda:p100", {"Tesla P100-PCIE-16GB", 60, 16'269, 56, 64, 2048, 64, 4, 732, 1.33}},
    {"cuda:l4", {"NVIDIA L4", 89, 22'563, 58, 128, 1536, 100, 48, 300, 2.04}},
    {"cuda:a100", {"NVIDIA A100-SXM4-40GB", 80, 40'442, 108, 64, 2048, 164, 40, 1555, 1.41}},
    {"cuda:h100", {"NVIDIA H100 80GB HBM3", 90, 81'079, 132, 128, 2048, 228, 50, 3352, 1.98}},
}};

}  // namespace

std::span<const GpuTarget> gpu_targets() { return kTargets; }

std::string target_config(const GpuCard& card, int release) {
  // Before Volta a block has at most 48 KiB of shared memory, and from Ampere on the system keeps 1 KiB.
  const int block_kib = card.capability < 70 ? 48 : card.shared_kib - (card.capability >= 80 ? 1 : 0);
  const std::string device = fmt::format(
      "cuda_compute_capability {{ major: {} minor: {} }} device_memory_size: {} core_count: {} fpus_per_core: {} "
      "threads_per_core_limit: {} shared_memory_per_core: {} shared_memory_per_block_optin: {} l2_cache_size: {} "
      "memory_bandwidth: {}000000000 clock_rate_ghz: {} shared_memory_per_block: 49152 threads_per_warp: 32 "
      "threads_per_block_limit: 1024 registers_per_core_limit: 65536 registers_per_block_limit: 65536 "
      "block_dim_limit_x: 2147483647 block_dim_limit_y: 65535 block_dim_limit_z: 65535",
      card.capability / 10, card.capability % 10, card.memory_mib * kMebibyte, card.multiprocessors, card.lanes,
      card.threads, card.shared_kib * 1024, block_kib * 1024, card.l2_mib * kMebibyte, card.gigabytes_per_second,
      card.gigahertz);
  return fmt::format(
      "platform_name: 'CUDA' device_description_str: '{}' runtime_version {{ major: {} minor: {} }} "
      "dnn_version_info {{ major: 9 minor: 10 }} gpu_device_info {{ {} }}",
      card.name, release, release == 12 ? 9 : 0, device);
}

}  // namespace tightfit
