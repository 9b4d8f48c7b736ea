#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "graph/type.h"

namespace tightfit {

class Profile;
class Ranks;
struct Program;
enum class Phase : uint8_t;

// How the host sees a tensor of which each device has its own.
enum class Spread : uint8_t {
  same,  // it writes one for all, and reads the first device's
  split  // end to end, in the order of its own devices
};

// A tensor's memory on each of this process's devices. The host sees it as row-major bytes of its type. One whose
// height varies is written whole, at the height of the next batch.
class Buffer {
 public:
  virtual ~Buffer() = default;
  virtual void write(std::span<const std::byte> bytes, size_t offset) = 0;
  // Waits for the calls that make the value.
  virtual void read(std::span<std::byte> bytes, size_t offset) const = 0;
  // Ends a series of transfers. A buffer that took them through a copy on the host lets go of that copy.
  virtual void settle() {}
  // Empty unless the tensor is plain bytes in the host's memory.
  virtual std::span<std::byte> memory() const { return {}; }
};

// A Program's graphs, compiled for one back end, and the memory of its temporary slots.
class Executor {
 public:
  virtual ~Executor() = default;
  virtual Buffer& temporary(size_t slot) = 0;
  // A donated input and its output are given the same buffer. The extents are buckets within the program's capacity.
  virtual void run(size_t graph, std::span<Buffer* const> inputs, std::span<Buffer* const> outputs,
                   Extents extents) = 0;
  // Ends a phase: the host may now touch any buffer.
  virtual void finish_transfers() {}
  // The slot's value will not be read again.
  virtual void discard(size_t slot) = 0;
  // One that runs a graph's ops one by one adds them to the profile, unless that is null.
  virtual void watch(Profile* /*profile*/) {}
};

// What a plan must know of a back end.
struct Traits {
  int64_t devices = 1;  // of all the processes, each of which has an equal run of them
  int64_t processes = 1;
  int64_t process = 0;
  // Its compiler makes code for each shape of batch, and fuses the cast of a weight into the matmul that reads it.
  bool compiles = false;
  // A call returns before its work is done.
  bool asynchronous = false;
  // The devices' memory is the host's.
  bool computes_on_host = true;
  // What its threads, libraries and compiler take of the host's memory, whatever the program.
  size_t own_host_bytes = 0;
  // Its allocator has one pool of exactly the budget's size, and cannot use every byte of that.
  bool has_pool = false;
  // Past about this many tokens on a device, a matmul gains no speed, and saved activations only grow.
  int64_t ample_tokens = 2048;
  // Its bf16 products read a weight as it is stored, so nothing is gained by keeping a packed one.
  bool packs_in_products = false;

  int64_t own_devices() const { return devices / processes; }
  int64_t first_own_device() const { return process * own_devices(); }
};

// What a loaded program takes on each device.
struct Footprint {
  size_t workspace_bytes = 0;  // temporaries and scratch
  size_t code_bytes = 0;
};

// What a compiler says of running some calls on one device. It leaves 0 where it says nothing.
struct CallCosts {
  int64_t cycles = 0;         // a TPU's estimate
  int64_t traffic_bytes = 0;  // a GPU kernel's operands and results
  int64_t kernels = 0;
};

// A back end outlives its buffers and executors. Its executors may share temporary memory, so they take turns.
// Every size and extent is that on one device.
class Backend {
 public:
  virtual ~Backend() = default;
  virtual Traits traits() const { return {}; }
  // The processes that have its other devices, or null.
  virtual Ranks* ranks() const { return nullptr; }
  // The size that a batch's count of tokens or rows is rounded up to.
  virtual int64_t bucket(int64_t count, DType compute) const = 0;

  virtual size_t buffer_bytes(const Type& type, Extents capacity) = 0;
  // Filled with zeros.
  virtual std::unique_ptr<Buffer> allocate(const Type& type, Extents capacity, Spread spread) = 0;

  // Never above the true footprint, and found without compiling.
  virtual Footprint least_footprint(const Program& program) = 0;
  // Nothing when the compiler refuses the program as too big for the device.
  virtual std::optional<Footprint> footprint(const Program& program) { return least_footprint(program); }
  // The compiler's own words, for a program that has no footprint.
  virtual std::string refusal_of(const Program& /*program*/) { return {}; }
  // For one run of the phase.
  virtual CallCosts costs_of(const Program& /*program*/, Phase /*phase*/, Extents /*extents*/) { return {}; }
  // The most that has been in use on any device, where its allocator says.
  virtual std::optional<size_t> peak_device_bytes() const { return std::nullopt; }
  // Lets go of the code of programs that were measured and will not be loaded.
  virtual void forget_unloaded() {}

  // For a job that repeats itself, before it loads: later rounds are to take no more of the host's memory than the
  // first.
  virtual void hold_memory_steady() {}
  virtual std::unique_ptr<Executor> load(const Program& program) = 0;
  // Waits until no more than this many calls are unfinished, and so hold on to their inputs.
  virtual void limit_unfinished_calls(size_t /*calls*/) {}
  // How many graphs have been compiled so far.
  virtual int64_t compilations() const = 0;
};

}  // namespace tightfit
