#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/dtype.h"
#include "base/files.h"

namespace tightfit {

// Where one tensor lies in its file.
struct TensorExtent {
  std::string name;
  std::vector<int64_t> shape;
  std::string stored_type;           // as the file spells it
  std::optional<DType> float_dtype;  // empty for a type that cannot be read as floats
  uint64_t elements = 0;
  uint64_t begin = 0;  // bytes from the start of the file
  uint64_t end = 0;
};

// The tensors of a safetensors file. Each is inside the file, fits its shape and overlaps no other.
std::vector<TensorExtent> read_safetensors_header(const InputFile& file);

}  // namespace tightfit
