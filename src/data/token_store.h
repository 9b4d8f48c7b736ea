#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "text/tokenizer.h"

namespace tightfit {

// Tokenised rows back to back: two bytes a token when the vocabulary allows, else four.
class TokenStore {
 public:
  explicit TokenStore(int64_t vocabulary_size);

  void append(const Encoding& row);

  size_t rows() const { return second_segments_.size(); }
  int64_t tokens() const { return starts_.back(); }
  int64_t longest_row() const { return longest_row_; }
  int64_t truncated_rows() const { return truncated_rows_; }
  size_t token_bytes() const { return halves_.size() * sizeof(uint16_t); }
  size_t bytes() const { return token_bytes() + rows() * (sizeof(int64_t) + sizeof(int32_t)); }

  int64_t length(size_t row) const { return starts_[row + 1] - starts_[row]; }
  int32_t second_segment(size_t row) const { return second_segments_[row]; }
  // Adds the row's ids to the end of `ids`.
  void read(size_t row, std::vector<int32_t>& ids) const;
  // Sorted.
  std::vector<int32_t> ids_used_by(std::span<const uint32_t> rows) const;

 private:
  int64_t vocabulary_size_;
  bool wide_;
  std::vector<uint16_t> halves_;
  std::vector<int64_t> starts_ = {0};
  std::vector<int32_t> second_segments_;
  int64_t longest_row_ = 0;
  int64_t truncated_rows_ = 0;
};

}  // namespace tightfit
