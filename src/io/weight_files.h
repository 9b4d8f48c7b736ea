#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/dtype.h"
#include "base/files.h"

namespace tightfit {

class FourBitTensor;

struct StoredTensor {
  std::string name;
  std::vector<int64_t> shape;
  Path file;
  DType dtype = DType::f32;  // if it can be read
  const FourBitTensor* four_bits =
      nullptr;  // if bitsandbytes has quantised it; the shape and the type are then the widened ones
};

// The tensors of a model folder: `model.safetensors` or else `pytorch_model.bin`, each whole or in shards.
// Opening checks every header against its file and the bytes of a file that tightfit wrote against its digest.
class WeightFiles {
 public:
  explicit WeightFiles(const Path& folder);
  // The tensors of one file in either format, which its content tells.
  static std::unique_ptr<WeightFiles> of_file(const Path& file);
  WeightFiles(const WeightFiles&) = delete;
  WeightFiles& operator=(const WeightFiles&) = delete;
  ~WeightFiles();

  // In alphabetical order.
  std::vector<std::string> names() const;
  // Null when there is no such tensor. `name` may leave out a prefix that all weights share, as a wrapper gives them.
  const StoredTensor* find(std::string_view name) const;
  // Reads elements `first`, `first + 1`, ... of an f32, f16, bf16 or 4-bit tensor, in row-major order.
  // It is safe from several threads.
  void read(const StoredTensor& tensor, int64_t first, std::span<float> out) const;

 private:
  struct Index;
  explicit WeightFiles(std::unique_ptr<const Index> index);

  std::unique_ptr<const Index> index_;
};

}  // namespace tightfit
