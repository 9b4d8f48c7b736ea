// Recognises the weights that are not read, to say which they are and what to do.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "io/tensor_extent.h"

namespace tightfit {

// The files that are read, in Transformers' order of preference.
inline constexpr auto kWeightFileNames = std::to_array<std::string_view>(
    {"model.safetensors", "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json"});

// Refuses a folder that has none of those, and has weights of another format, under another name or in a Trainer's
// checkpoints.
void refuse_other_formats(const Path& folder);

// Refuses a file whose tensors' names or types show that it is quantised.
void refuse_quantised(const Path& file, std::span<const TensorExtent> tensors);

}  // namespace tightfit
