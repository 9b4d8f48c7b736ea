#include "backends/xla/discovery/hardware.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <string_view>
#include <utility>
#include <vector>

#include "base/variables.h"

namespace tightfit {
namespace {

constexpr std::string_view kGoogle = "0x1ae0";
constexpr std::string_view kNvidia = "0x10de";
constexpr std::string_view kDisplayControllers = "0x03";
// Google's virtual network cards and disks have the same vendor, so only these devices count.
constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kTpuGenerations = {{
    {"0x0027", "v2 or v3"},
    {"0x005e", "v4"},
    {"0x0062", "v5p"},
    {"0x0063", "v5e"},
    {"0x006f", "v6e"},
    {"0x0076", "7x"},
}};

struct PciDevice {
  std::string device;
  std::string device_class;
};

std::string first_word_of(const Path& file) {
  std::string word;
  std::ifstream(file) >> word;
  return word;
}

std::vector<PciDevice> pci_devices_of(std::string_view vendor, const Path& root) {
  std::vector<PciDevice> devices;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(root / "sys/bus/pci/devices", ignored)) {
    if (first_word_of(entry.path() / "vendor") != vendor) continue;
    devices.push_back({first_word_of(entry.path() / "device"), first_word_of(entry.path() / "class")});
  }
  return devices;
}

}  // namespace

Path system_root() {
  const std::string root = variable_text("TIGHTFIT_SYSTEM_ROOT");
  return root.empty() ? "/" : root;
}

TpuChips find_tpu_chips(const Path& root) {
  TpuChips chips;
  for (const PciDevice& pci : pci_devices_of(kGoogle, root)) {
    for (const auto& [device, generation] : kTpuGenerations) {
      if (pci.device == device) chips = {chips.count + 1, std::string(generation)};
    }
  }
  return chips;
}

bool has_nvidia_gpu(const Path& root) {
  const auto has = [&](const char* path) {
    std::error_code ignored;
    return exists(root / path, ignored);
  };
  // A sandbox may hide the PCI listing. WSL has /dev/dxg for any maker's GPU, and adds NVIDIA's driver for theirs.
  if (has("dev/nvidiactl") || has("dev/nvidia0") || (has("dev/dxg") && has("usr/lib/wsl/lib/libcuda.so.1")))
    return true;
  return std::ranges::any_of(pci_devices_of(kNvidia, root),
                             [](const PciDevice& pci) { return pci.device_class.starts_with(kDisplayControllers); });
}

}  // namespace tightfit
