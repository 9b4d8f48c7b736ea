#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/files.h"

namespace tightfit {

struct TensorHeading {
  std::string name;
  std::vector<int64_t> shape;
};

// Streams f32 tensors into one safetensors file, so that none has to be in memory whole.
class SafetensorsWriter {
 public:
  SafetensorsWriter(const Path& path, std::span<const TensorHeading> tensors);

  // The next elements, in the order of the headings.
  void append(std::span<const float> values);
  void commit();

 private:
  AtomicFile file_;
  int64_t elements_left_ = 0;
};

}  // namespace tightfit
