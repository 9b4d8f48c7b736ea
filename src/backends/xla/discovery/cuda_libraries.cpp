#include "backends/xla/discovery/cuda_libraries.h"

#include <dlfcn.h>

#include <array>
#include <cstdint>

#include "backends/xla/discovery/hardware.h"
#include "backends/xla/discovery/packages.h"
#include "base/variables.h"

namespace tightfit {
namespace {

enum class Need : uint8_t { always, several_gpus, optional };

struct Library {
  const char* in_12;  // under nvidia/ in a folder of packages
  const char* in_13;
  Need need;
};

constexpr Library kCublas = {"cublas/lib/libcublas.so.12", "cu13/lib/libcublas.so.13", Need::always};
// Each comes after those that it links to, so that none pulls in the system's copy of another.
constexpr std::array<Library, 12> kLibraries = {{
    {"cuda_runtime/lib/libcudart.so.12", "cu13/lib/libcudart.so.13", Need::always},
    {"nvjitlink/lib/libnvJitLink.so.12", "cu13/lib/libnvJitLink.so.13", Need::optional},
    {"cuda_nvrtc/lib/libnvrtc.so.12", "cu13/lib/libnvrtc.so.13", Need::optional},
    {"cublas/lib/libcublasLt.so.12", "cu13/lib/libcublasLt.so.13", Need::always},
    kCublas,
    {"nccl/lib/libnccl.so.2", "nccl/lib/libnccl.so.2", Need::several_gpus},
    {"cuda_cupti/lib/libcupti.so.12", "cu13/lib/libcupti.so.13", Need::optional},
    {"cusparse/lib/libcusparse.so.12", "cu13/lib/libcusparse.so.12", Need::optional},
    {"cusolver/lib/libcusolver.so.11", "cu13/lib/libcusolver.so.12", Need::optional},
    {"cufft/lib/libcufft.so.11", "cu13/lib/libcufft.so.12", Need::optional},
    {"nvshmem/lib/libnvshmem_host.so.3", "nvshmem/lib/libnvshmem_host.so.3", Need::optional},
    // XLA will not compile without it, even a program that has no convolution.
    {"cudnn/lib/libcudnn.so.9", "cudnn/lib/libcudnn.so.9", Need::always},
}};

Path wheel_file(const Library& library, int release) {
  return Path("nvidia") / (release == 13 ? library.in_13 : library.in_12);
}

std::vector<Path> toolkit_folders() {
  std::vector<Path> folders;
  for (const char* name : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const std::string folder = variable_text(name); !folder.empty()) folders.emplace_back(folder);
  }
  folders.push_back(system_root() / "usr/local/cuda");
  return folders;
}

// Returns "", or why the first copy would not load.
std::string load(const Path& file) {
  std::vector<Path> copies;
  if (const std::optional<Path> in_wheel = find_in_packages(file)) copies.push_back(*in_wheel);
  if (system_root() == "/") copies.push_back(file.filename());
  for (const Path& folder : toolkit_folders()) copies.push_back(folder / "lib64" / file.filename());
  std::string reason;
  for (const Path& copy : copies) {
    if (dlopen(copy.c_str(), RTLD_LAZY | RTLD_LOCAL) != nullptr) return "";
    if (reason.empty()) reason = dlerror();
  }
  return reason;
}

}  // namespace

bool has_cuda_wheels(int release) { return find_in_packages(wheel_file(kCublas, release)).has_value(); }

std::vector<std::string> preload_cuda_libraries(int release, bool several_gpus) {
  std::vector<std::string> failures;
  for (const Library& library : kLibraries) {
    const bool needed = library.need == Need::always || (library.need == Need::several_gpus && several_gpus);
    if (const std::string reason = load(wheel_file(library, release)); needed && !reason.empty()) {
      failures.push_back(reason);
    }
  }
  return failures;
}

std::optional<Path> cuda_data_folder(int release) {
  const Path libdevice = "nvvm/libdevice";
  const Path wheel = release == 13 ? "nvidia/cu13" : "nvidia/cuda_nvcc";
  if (const std::optional<Path> found = find_in_packages(wheel / libdevice)) return found->parent_path().parent_path();
  std::error_code ignored;
  for (const Path& folder : toolkit_folders()) {
    if (exists(folder / libdevice, ignored)) return folder;
  }
  return std::nullopt;
}

}  // namespace tightfit
