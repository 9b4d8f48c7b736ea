// Stores tokenised rows back to back in a file: two bytes a token when the vocabulary allows, else four.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/scratch_file.h"
#include "text/tokenizer.h"

namespace tightfit {

// Tokens are read with system calls, so only the index counts towards the process's memory.
class TokenStore {
 public:
  // About so many bytes are written or scanned at once. A smaller store needs no file.
  static constexpr size_t kBlockBytes = size_t{1} << 18U;

  struct Index {
    std::vector<int64_t> starts = {0};
    std::vector<int32_t> second_segments;  // empty while every token has type 0
    int64_t longest_row = 0;
    int64_t truncated_rows = 0;
  };

  // Makes an empty store. Without a file, it creates its own when it needs one.
  explicit TokenStore(int64_t vocabulary_size, std::shared_ptr<ScratchFile> file = nullptr);
  // Opens a finished store, whose tokens are at the start of `file`.
  TokenStore(int64_t vocabulary_size, std::shared_ptr<const InputFile> file, Index index);

  void reserve(size_t rows) { index_.starts.reserve(rows + 1); }
  void append(const Encoding& row);
  // Call this after the last row. It writes the buffered tokens, and frees the spare capacity.
  void finish();

  size_t rows() const { return index_.starts.size() - 1; }
  int64_t tokens() const { return index_.starts.back(); }
  int64_t longest_row() const { return index_.longest_row; }
  int64_t truncated_rows() const { return index_.truncated_rows; }
  size_t token_bytes() const { return half_at(rows()) * sizeof(uint16_t); }
  const Index& index() const { return index_; }
  // Returns the bytes that the store holds in memory.
  size_t bytes() const;
  // Returns a warning with its remedy if the store is large and its file is kept in memory, and otherwise "".
  std::string warning_of_tmpfs() const;

  int64_t length(size_t row) const { return index_.starts[row + 1] - index_.starts[row]; }
  int32_t second_segment(size_t row) const {
    return index_.second_segments.empty() ? static_cast<int32_t>(length(row)) : index_.second_segments[row];
  }
  // Adds the row's ids to the end of `ids`.
  void read(size_t row, std::vector<int32_t>& ids) const;
  // Visits every row in order, with far fewer system calls than `read` would make.
  void scan(const std::function<void(size_t row, std::span<const int32_t> ids)>& visit) const;
  // The token ids are returned in ascending order.
  std::vector<int32_t> ids_used_by(std::span<const uint32_t> rows) const;

 private:
  size_t halves_per_token() const { return vocabulary_size_ > 0x10000 ? 2 : 1; }
  size_t half_at(size_t row) const { return static_cast<size_t>(index_.starts[row]) * halves_per_token(); }
  void flush();
  void read_halves(size_t first, std::span<uint16_t> out) const;
  void append_ids(std::span<const uint16_t> halves, std::vector<int32_t>& ids) const;

  int64_t vocabulary_size_;
  Index index_;
  // At most one of these two is set.
  std::shared_ptr<ScratchFile> scratch_;
  std::shared_ptr<const InputFile> finished_;
  std::vector<uint16_t> waiting_;  // the last tokens, which are not in the file yet
};

}  // namespace tightfit
