// Reads and writes a matrix that a checkpoint holds transposed, as GPT-2's do, a band of rows at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <span>
#include <vector>

#include "io/weight_files.h"

namespace tightfit {

// Gives the transpose of stored matrices. It keeps the band that it read last, since each band takes a read of the file
// for every stored row. It is safe from several threads.
class TransposedReader {
 public:
  // Reads elements `first`, `first + 1`, ... of the transpose.
  void read(const WeightFiles& files, const StoredTensor& matrix, int64_t first, std::span<float> out);

 private:
  void load_band(const WeightFiles& files, const StoredTensor& matrix, int64_t first_row);

  std::mutex mutex_;
  const StoredTensor* matrix_ = nullptr;
  int64_t first_ = 0;  // the element of the transpose at which the band starts
  std::vector<float> band_;
};

// A ChunkReader takes a matrix's next elements and the index of the first, and returns whether it wants more.
using ChunkReader = std::function<bool(int64_t first, std::span<float> chunk)>;

// Gives `reader` the transpose of the matrix that `pass` gives in whole rows. That takes a pass for each band.
void read_transpose(int64_t height, int64_t width, const std::function<void(const ChunkReader&)>& pass,
                    const ChunkReader& reader);

}  // namespace tightfit
