// Says where and how a job computes, with every "auto" decided.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/dtype.h"
#include "runtime/backend.h"

namespace tightfit {

struct Compute {
  std::unique_ptr<Backend> backend;
  std::string device;  // as --device would name it
  DType precision = DType::f32;
  int threads = 1;
  // A plan may use this many bytes on each device. The cpu back end has no such limit.
  std::optional<size_t> device_memory;
  size_t host_memory = 0;
  bool host_memory_is_all = false;  // it is what the machine has to spare, not what the user asked for
};

}  // namespace tightfit
