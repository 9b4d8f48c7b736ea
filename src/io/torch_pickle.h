// What torch.save's pickles mean.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "io/pickle.h"
#include "io/tensor_extent.h"

namespace tightfit {

// A block of bytes outside the pickle, of which tensors are views.
struct TorchStorage {
  uint64_t element_bytes = 0;
  uint64_t bytes = 0;
};

struct TorchTensor {
  std::string storage;
  TensorExtent extent;  // `begin` and `end` count from the start of the storage, and are inside it
};

struct StateDict {
  std::vector<TorchTensor> tensors;
  // By key; also those that only nested values use.
  std::map<std::string, TorchStorage, std::less<>> storages;
};

// Lets through only the names of tensors, parameters, storages and number types.
void check_torch_global(const InputFile& file, std::string_view name);

// Reads a pickled dictionary. Its values that are not tensors are left out.
StateDict read_state_dict(FileCursor& cursor);

}  // namespace tightfit
