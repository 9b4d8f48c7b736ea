#include "backends/xla/discovery/cuda_driver.h"

#include <dlfcn.h>

#include <array>
#include <cstddef>

namespace tightfit {
namespace {

// From cuda.h.
constexpr int kSuccess = 0;
constexpr int kSymbolNotFound = 500;
constexpr int kCapabilityMajor = 75;
constexpr int kCapabilityMinor = 76;

// The arguments' types must be exactly those of the function.
template <class... Arguments>
int call(void* library, const char* name, Arguments... arguments) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
  return function == nullptr ? kSymbolNotFound : function(arguments...);
}

void* open_driver(const Path& root) {
  if (void* library = root == "/" ? dlopen("libcuda.so.1", RTLD_LAZY) : nullptr) return library;
  // Where WSL, Colab and Kaggle mount it. They rely on LD_LIBRARY_PATH, which a shell or a job may have lost.
  for (const char* folder : {"usr/lib/wsl/lib", "usr/lib64-nvidia", "usr/local/nvidia/lib64"}) {
    if (void* library = dlopen((root / folder / "libcuda.so.1").c_str(), RTLD_LAZY)) {
      dlopen((root / folder / "libnvidia-ml.so.1").c_str(), RTLD_LAZY);  // NCCL will ask for it by name
      return library;
    }
  }
  return nullptr;
}

std::string error_name(void* library, int error) {
  const char* name = nullptr;
  return call(library, "cuGetErrorName", error, &name) == kSuccess ? name : "error " + std::to_string(error);
}

Gpu describe_gpu(void* library, int ordinal) {
  int device = 0;
  int major = 0;
  int minor = 0;
  std::array<char, 256> name{};
  call(library, "cuDeviceGet", &device, ordinal);
  call(library, "cuDeviceGetName", name.data(), static_cast<int>(name.size()) - 1, device);
  call(library, "cuDeviceGetAttribute", &major, kCapabilityMajor, device);
  call(library, "cuDeviceGetAttribute", &minor, kCapabilityMinor, device);
  return {name.data(), 10 * major + minor};
}

}  // namespace

std::optional<CudaDriver> load_cuda_driver(const Path& root) {
  CudaDriver driver{.library = open_driver(root)};
  if (driver.library == nullptr) return std::nullopt;
  call(driver.library, "cuDriverGetVersion", &driver.version);
  int count = 0;
  int error = call(driver.library, "cuInit", 0U);
  if (error == kSuccess) error = call(driver.library, "cuDeviceGetCount", &count);
  if (error != kSuccess) driver.failure = error_name(driver.library, error);
  for (int ordinal = 0; ordinal < count; ++ordinal) driver.gpus.push_back(describe_gpu(driver.library, ordinal));
  return driver;
}

GpuBytes memory_of(const CudaDriver& driver, int gpu) {
  int device = 0;
  void* context = nullptr;
  call(driver.library, "cuDeviceGet", &device, gpu);
  if (call(driver.library, "cuDevicePrimaryCtxRetain", &context, device) != kSuccess) return {};
  GpuBytes bytes;
  if (call(driver.library, "cuCtxPushCurrent_v2", context) == kSuccess) {
    call(driver.library, "cuMemGetInfo_v2", &bytes.free, &bytes.total);
    call(driver.library, "cuCtxPopCurrent_v2", &context);
  }
  // The plugin sets the context's flags, and expects to find it inactive.
  call(driver.library, "cuDevicePrimaryCtxRelease_v2", device);
  return bytes;
}

}  // namespace tightfit
