#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/dtype.h"
#include "base/files.h"

namespace tightfit {

// Where one tensor lies in its file.
struct TensorExtent {
  std::string name;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;      // in elements; empty when the tensor is row-major with no gaps
  std::string stored_type;           // as safetensors spells it
  std::optional<DType> float_dtype;  // empty for a type that cannot be read as floats
  bool big_endian = false;
  uint64_t elements = 0;
  uint64_t begin = 0;  // bytes from the start of the file
  uint64_t end = 0;
};

// Reads elements `first`, `first + 1`, ... in row-major order. The tensor must be of floats, and have those elements.
void read_elements(const InputFile& file, const TensorExtent& extent, uint64_t first, std::span<float> out);

}  // namespace tightfit
