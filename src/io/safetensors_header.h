#pragma once

#include <vector>

#include "io/tensor_extent.h"

namespace tightfit {

// The tensors of a safetensors file. Each is inside the file, fits its shape and overlaps no other.
std::vector<TensorExtent> read_safetensors_header(const InputFile& file);

}  // namespace tightfit
