// Stands in for libcuda.so.1. FAKE_CUDA holds the driver's version, the number of GPUs and their compute capability,
// as in "12040 2 75". Another program holds half the memory of every GPU but the first.
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <sstream>

namespace {

constexpr int kNoDevice = 100;
constexpr int kCapabilityMajor = 75;

struct Machine {
  int version = 0;
  int gpus = 0;
  int capability = 0;
};

Machine machine() {
  Machine described;
  const char* text = std::getenv("FAKE_CUDA");
  std::istringstream(text == nullptr ? "" : text) >> described.version >> described.gpus >> described.capability;
  return described;
}

template <class T>
int answer(T* out, T value) {
  *out = value;
  return 0;
}

int retained_gpu = 0;

}  // namespace

extern "C" {

int cuInit(unsigned /*flags*/) { return machine().gpus > 0 ? 0 : kNoDevice; }
int cuGetErrorName(int /*error*/, const char** name) { return answer<const char*>(name, "CUDA_ERROR_NO_DEVICE"); }
int cuDriverGetVersion(int* version) { return answer(version, machine().version); }
int cuDeviceGetCount(int* count) { return answer(count, machine().gpus); }
int cuDeviceGet(int* device, int ordinal) { return answer(device, ordinal); }
int cuDeviceGetName(char* name, int size, int /*device*/) {
  return std::snprintf(name, size, "Model %d", machine().capability) < 0 ? 1 : 0;
}
int cuDeviceGetAttribute(int* value, int attribute, int /*device*/) {
  return answer(value, attribute == kCapabilityMajor ? machine().capability / 10 : machine().capability % 10);
}
int cuDevicePrimaryCtxRetain(void** /*context*/, int device) { return answer(&retained_gpu, device); }
int cuDevicePrimaryCtxRelease_v2(int /*device*/) { return 0; }
int cuCtxPushCurrent_v2(void* /*context*/) { return 0; }
int cuCtxPopCurrent_v2(void** /*context*/) { return 0; }
int cuMemGetInfo_v2(size_t* free_bytes, size_t* total_bytes) {
  *total_bytes = size_t{1000} << 20U;
  return answer<size_t>(free_bytes, retained_gpu == 0 ? *total_bytes : *total_bytes / 2);
}
}
