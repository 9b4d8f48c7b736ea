// Reads a matrix that bitsandbytes has quantised to 4 bits, from the several tensors that it is stored as.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <vector>
#include "base/files.h"
#include "base/four_bits.h"
#include "io/tensor_extent.h"

namespace tightfit {

struct TensorInFile {
  const InputFile* file;
  const TensorExtent* extent;
};

// If a tensor of this name holds a 4-bit matrix's record, returns the matrix's name.
std::optional<std::string> four_bit_matrix_of(std::string_view name);

class FourBitTensor {
 public:
  using Finder = std::function<std::optional<TensorInFile>(const std::string& name)>;

  // Refuses a record that is damaged, or that its tensors do not match. It asks `find` for just the tensors that it
  // uses.
  FourBitTensor(TensorInFile record, const Finder& find);

  const std::vector<int64_t>& shape() const { return shape_; }
  int64_t elements() const { return shape_[0] * shape_[1]; }
  FourBits format() const { return FourBits::of_blocks(shape_[1], block_, levels_, dtype_); }

  // Gives the blocks that hold weights `first` up to `end`.
  CodedBlocks blocks(int64_t first, int64_t end) const;
  // Gives the weights `first`, `first + 1`, ... as bitsandbytes' `dequantize_4bit` does.
  void read(int64_t first, std::span<float> out) const;

 private:
  // The scales may themselves be bytes, each of which stands for a level times a scale of its own, plus an offset.
  struct Nested {
    int64_t block;
    float offset;
    std::vector<float> levels;
    TensorInFile scales;
  };

  void read_scales(int64_t first_block, std::span<float> out) const;

  std::vector<int64_t> shape_;
  Levels levels_ = Levels::nf4;
  DType dtype_ = DType::f32;
  int64_t block_ = 0;
  TensorInFile codes_{};
  TensorInFile scales_{};
  std::optional<Nested> nested_;
};

}  // namespace tightfit
