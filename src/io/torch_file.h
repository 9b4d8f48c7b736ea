// The two containers that torch.save writes. Each tensor found is inside the file; tied tensors overlap.
#pragma once

#include <vector>

#include "io/tensor_extent.h"

namespace tightfit {

// Since PyTorch 1.6: a zip archive with the pickle and an entry for each storage.
std::vector<TensorExtent> read_torch_zip(const InputFile& file);

// Before that: five pickles, then each storage after its length.
std::vector<TensorExtent> read_torch_plain(const InputFile& file);

}  // namespace tightfit
