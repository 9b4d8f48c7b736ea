#include "model_files/transposed.h"

#include <algorithm>

namespace tightfit {
namespace {

int64_t rows_in_a_band(int64_t width) {
  constexpr int64_t kBandElements = int64_t{1} << 19U;
  return std::max<int64_t>(1, kBandElements / width);
}

}  // namespace

void TransposedReader::load_band(const WeightFiles& files, const StoredTensor& matrix, int64_t first_row) {
  const int64_t width = matrix.shape[0];
  const int64_t height = matrix.shape[1];
  std::vector<float> column(std::min(rows_in_a_band(width), height - first_row));
  matrix_ = nullptr;
  band_.resize(column.size() * width);
  for (int64_t j = 0; j < width; ++j) {
    files.read(matrix, j * height + first_row, column);
    for (int64_t i = 0; i < std::ssize(column); ++i) band_[i * width + j] = column[i];
  }
  matrix_ = &matrix;
  first_ = first_row * width;
}

void TransposedReader::read(const WeightFiles& files, const StoredTensor& matrix, int64_t first, std::span<float> out) {
  const std::scoped_lock lock(mutex_);
  while (!out.empty()) {
    if (matrix_ != &matrix || first < first_ || first >= first_ + std::ssize(band_))
      load_band(files, matrix, first / matrix.shape[0]);
    const int64_t count = std::min(std::ssize(out), first_ + std::ssize(band_) - first);
    std::copy_n(band_.begin() + (first - first_), count, out.begin());
    first += count;
    out = out.subspan(count);
  }
}

void read_transpose(int64_t height, int64_t width, const std::function<void(const ChunkReader&)>& pass,
                    const ChunkReader& reader) {
  std::vector<float> band;
  for (int64_t column = 0; column < width; column += rows_in_a_band(height)) {
    const int64_t columns = std::min(rows_in_a_band(height), width - column);
    band.resize(columns * height);
    pass([&](int64_t first, std::span<float> rows) {
      for (int64_t j = 0; j < columns; ++j) {
        for (int64_t i = 0; i * width < std::ssize(rows); ++i)
          band[j * height + first / width + i] = rows[i * width + column + j];
      }
      return true;
    });
    if (!reader(column * height, band)) return;
  }
}

}  // namespace tightfit
