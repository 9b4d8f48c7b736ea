// A PJRT plugin's devices, as plain C++. Nothing outside this folder sees the C API.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "base/dtype.h"
#include "base/files.h"

namespace tightfit {
class Ranks;
}

namespace tightfit::pjrt {

enum class Platform : uint8_t { cpu, cuda, tpu };

using OptionValue = std::variant<std::string, int64_t, std::vector<int64_t>, float, bool>;
using Options = std::vector<std::pair<std::string, OptionValue>>;

struct Shape {
  DType dtype = DType::f32;
  int64_t height = 0;
  int64_t width = 0;
  bool operator==(const Shape&) const = default;
};

// A matrix on one device. It never changes, and it may be dropped while a call still reads it.
class Array {
 public:
  virtual ~Array() = default;
  // Waits for the values, and copies all of them in row-major order.
  virtual void download(std::span<std::byte> bytes) const = 0;
};

// One Array on each device.
using Arrays = std::vector<std::unique_ptr<Array>>;

// A call that the devices have been given.
class Launch {
 public:
  virtual ~Launch() = default;
  // Until every device has finished it. Throws what went wrong on any of them. It may be called again.
  virtual void wait() = 0;
};

// A compiled program, of which every device runs a replica.
class Executable {
 public:
  virtual ~Executable() = default;
  // Returns without waiting. `results` gets an entry for each result. A donated argument must not be used again.
  virtual std::unique_ptr<Launch> launch(std::span<const Arrays* const> arguments, std::vector<Arrays>& results) = 0;
};

// What the compiler says of a program, on one device.
struct Figures {
  bool fits = true;  // false when it refused the program as too big for the device, and then the rest is zero
  size_t argument_bytes = 0;
  size_t output_bytes = 0;
  size_t alias_bytes = 0;  // outputs that take over an argument's memory
  size_t temporary_bytes = 0;
  size_t code_bytes = 0;
  int64_t estimated_cycles = 0;  // from the TPU's compiler only
  int64_t traffic_bytes = 0;     // these two from the GPU's only
  int64_t kernels = 0;
  std::string refusal;  // the compiler's words, when it does not fit
};

struct Description {
  Platform platform = Platform::cpu;
  std::string kind;                    // such as "TPU v5 lite" or "Tesla T4"
  int count = 1;                       // on each host
  bool attached = true;                // false for devices that programs can only be compiled for
  std::optional<size_t> memory_bytes;  // that programs may use on each device
  int capability = 0;                  // a GPU's: 75 for compute capability 7.5
  std::string plugin_version;
  int hosts = 1;
  Ranks* ranks = nullptr;  // one on each host, when they are attached

  int replicas() const { return hosts * count; }
  // Whether its matmuls are faster in these types than in f32.
  bool has_bf16() const { return platform == Platform::tpu || capability >= 80; }
  bool has_f16() const { return capability >= 70; }
};

enum class Upload : uint8_t {
  copy,  // the plugin copies the bytes aside, and the transfer goes on in the background
  wait   // it reads them where they are, and the call returns when they are on the device
};

// The devices of one job. They outlive their arrays, executables and launches.
// Programs are StableHLO text. Each is compiled at most once, and not at all when the cache on disk has it.
class Devices {
 public:
  virtual ~Devices() = default;
  virtual const Description& description() const = 0;

  // Compiles several programs side by side, on at most `threads` threads.
  virtual std::vector<Figures> measure(std::span<const std::string> programs, int threads) = 0;
  // Lets go of the programs that were measured and never loaded.
  virtual void forget_unloaded() = 0;
  // How often the compiler has run.
  virtual int64_t compilations() const = 0;

  // The most that has been in use on any of them, if the plugin says.
  virtual std::optional<size_t> peak_bytes() const { return std::nullopt; }

  // These two need attached devices.
  virtual Executable& load(const std::string& program) = 0;
  virtual std::unique_ptr<Array> upload(int device, Shape shape, std::span<const std::byte> bytes, Upload how) = 0;
};

struct PluginRequest {
  Platform platform = Platform::cpu;
  Path library;
  Options options;         // of the client, or of the topology
  Path cache;              // the folder of compiled programs; empty for none
  Ranks* ranks = nullptr;  // that attach together, one on each host
};

// The first `count` local devices, or all of them.
std::unique_ptr<Devices> attach(const PluginRequest& request, std::optional<int> count);
// Devices that need not be there, and what a plugin cannot say of them.
struct Topology {
  std::string name;  // such as "v5e:2x4"
  size_t memory_bytes = 0;
  int hosts = 1;
  std::string gpu_name;
  int capability = 0;
};

// For a TPU, the caller has made libtpu safe to load.
std::unique_ptr<Devices> describe(const PluginRequest& request, const Topology& topology);

}  // namespace tightfit::pjrt
