#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "graph/type.h"

namespace tightfit {

struct Program;

// A tensor's memory on a device. The host sees it as row-major bytes of its type.
class Buffer {
 public:
  virtual ~Buffer() = default;
  virtual void write(std::span<const std::byte> bytes, size_t offset) = 0;
  virtual void read(std::span<std::byte> bytes, size_t offset) const = 0;
};

// A Program's graphs, compiled for one back end, and the memory of its temporary slots.
class Executor {
 public:
  virtual ~Executor() = default;
  virtual Buffer& temporary(size_t slot) = 0;
  // A donated input and its output are given the same buffer. The extents are buckets within the program's capacity.
  virtual void run(size_t graph, std::span<Buffer* const> inputs, std::span<Buffer* const> outputs,
                   Extents extents) = 0;
  // The slot's value will not be read again.
  virtual void discard(size_t slot) = 0;
};

// A back end outlives its buffers and executors. Its executors may share temporary memory, so they take turns.
class Backend {
 public:
  virtual ~Backend() = default;
  // The size that a batch's count of tokens or rows is rounded up to.
  virtual int64_t bucket(int64_t count, DType compute) const = 0;

  virtual size_t buffer_bytes(const Type& type, Extents capacity) = 0;
  // Filled with zeros.
  virtual std::unique_ptr<Buffer> allocate(const Type& type, Extents capacity) = 0;

  // What `load` will need for temporaries and scratch.
  virtual size_t workspace_bytes(const Program& program) = 0;
  virtual std::unique_ptr<Executor> load(const Program& program) = 0;
};

}  // namespace tightfit
