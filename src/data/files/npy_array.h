// Reads the rows of a NumPy .npy file of numbers, a block at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"

namespace tightfit {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

// A shape of (n,) has rows of one value, and (n, 1, k) is taken as (n, k).
class NpyArray {
 public:
  // Refuses any other file, an array with no values, and a file whose size is not that of its array.
  explicit NpyArray(const Path& path);

  std::string name() const { return file_.path().string(); }
  size_t dimensions() const { return shape_.size(); }
  // Returns the shape as NumPy prints it.
  std::string shape() const;
  int64_t rows() const { return shape_.front(); }
  size_t width() const { return dimensions() == 1 ? 1 : static_cast<size_t>(shape_.back()); }
  bool holds_bools() const { return kind_ == 'b'; }
  // Returns 0 unless the array holds floats.
  size_t float_bytes() const { return kind_ == 'f' ? item_bytes_ : 0; }

  // The result is valid until the next call. Reading the rows in order is fastest.
  std::span<const double> row(int64_t index);

 private:
  std::string read_header();
  void parse_type(std::string_view header);
  void parse_shape(std::string_view header);
  void check_size() const;
  void load_block(int64_t first_row);
  double value_at(size_t item) const;

  InputFile file_;
  uint64_t data_start_ = 0;
  char kind_ = 0;  // b, i, u or f
  size_t item_bytes_ = 0;
  bool big_endian_ = false;
  bool by_column_ = false;  // Fortran's order, which the block keeps
  std::vector<int64_t> shape_;

  std::vector<std::byte> block_;
  int64_t block_start_ = 0;
  int64_t block_rows_ = 0;
  std::vector<double> row_;
};

}  // namespace tightfit
