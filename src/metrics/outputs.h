// Holds a model's outputs for some rows. A row may have any number of values, such as logits for each token.
#pragma once

#include <memory>
#include <span>
#include <vector>
#include "base/scratch_file.h"

namespace tightfit {

// Stores the offset of each row's values. It takes no memory while all rows have equally many.
class RowStarts {
 public:
  RowStarts() = default;
  RowStarts(size_t rows, size_t length) : rows_(rows), length_(length) {}

  void add_row(size_t length) {
    if (rows_ == 0) length_ = length;
    if (starts_.empty() && length != length_) {
      for (size_t row = 0; row <= rows_; ++row) starts_.push_back(row * length_);
    }
    if (!starts_.empty()) starts_.push_back(starts_.back() + length);
    ++rows_;
  }

  size_t rows() const { return rows_; }
  // `row` may be `rows()`, which gives the end of the last one.
  size_t operator[](size_t row) const { return starts_.empty() ? row * length_ : starts_[row]; }
  size_t total() const { return (*this)[rows_]; }

 private:
  size_t rows_ = 0;
  size_t length_ = 0;
  std::vector<size_t> starts_;
};

struct Outputs {
  RowStarts starts;
  std::vector<float> values = std::vector<float>(starts.total());  // the rows' values, back to back
  // If this is set, the values lie in it, and `values` is empty. Rows can then only be appended, and read one at a
  // time.
  std::shared_ptr<ScratchFile> file;
  mutable std::vector<float> last_read;

  static Outputs on_disk() { return {.file = std::make_shared<ScratchFile>()}; }

  size_t rows() const { return starts.rows(); }
  // A row on disk is valid until the next call.
  std::span<const float> row(size_t number) const {
    const size_t length = starts[number + 1] - starts[number];
    if (!file) return std::span(values).subspan(starts[number], length);
    last_read.resize(length);
    file->read_at(starts[number] * sizeof(float), std::as_writable_bytes(std::span(last_read)));
    return last_read;
  }
  // Returns the values of the rows from `first` up to, and not including, `end`.
  std::span<float> of_rows(size_t first, size_t end) {
    return std::span(values).subspan(starts[first], starts[end] - starts[first]);
  }

  void append(std::span<const float> row) {
    starts.add_row(row.size());
    if (file) return file->append(std::as_bytes(row));
    values.insert(values.end(), row.begin(), row.end());
  }
  void append(const Outputs& more) {
    for (size_t number = 0; number < more.rows(); ++number) append(more.row(number));
  }
};

}  // namespace tightfit
