#pragma once

#include <map>
#include <vector>

#include "backends/xla/buffer.h"
#include "backends/xla/call_queue.h"
#include "backends/xla/compiler.h"

namespace tightfit::xla {

// Has every variant of a Program compiled and loaded before the first call, so that no batch can cause a compilation.
class XlaExecutor final : public Executor {
 public:
  XlaExecutor(Program program, pjrt::Devices& devices, Compiler& compiler, CallQueue& queue);
  XlaExecutor(const XlaExecutor&) = delete;
  XlaExecutor& operator=(const XlaExecutor&) = delete;
  // So that a fault in its calls is not laid at the next program's door.
  ~XlaExecutor() override { queue_->drain(); }

  Buffer& temporary(size_t slot) override { return temporaries_.at(slot); }
  void run(size_t graph, std::span<Buffer* const> inputs, std::span<Buffer* const> outputs, Extents extents) override;
  void discard(size_t slot) override { temporaries_.at(slot).discard(); }

 private:
  struct Loaded {
    pjrt::Executable* executable;
    size_t call_bytes;
  };

  Program program_;
  CallQueue* queue_;
  std::map<Variant, Loaded> loaded_;
  size_t window_bytes_ = 0;
  std::vector<XlaBuffer> temporaries_;
  std::vector<const pjrt::Arrays*> arguments_;
  std::vector<pjrt::Arrays> results_;
};

}  // namespace tightfit::xla
