#pragma once

#include <memory>
#include <string>

#include "base/dtype.h"
#include "runtime/backend.h"

namespace tightfit {

// Where and how a job computes, with every "auto" decided.
struct Compute {
  std::unique_ptr<Backend> backend;
  std::string device;
  DType precision = DType::f32;
  int threads = 1;
};

}  // namespace tightfit
