// Stores tokenised rows back to back in a file: two bytes a token when the vocabulary allows, else four.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <algorithm>
#include "base/files.h"
#include "base/scratch_file.h"
#include "data/tokens/example.h"
#include "text/tokenizer.h"

namespace tightfit {

// Tokens are read with system calls, so only the index counts towards the process's memory.
class TokenStore {
 public:
  // About so many bytes are written or scanned at once. A smaller store needs no file.
  static constexpr size_t kBlockBytes = size_t{1} << 18U;

  struct Index {
    std::vector<int64_t> starts = {0};     // of each sequence
    std::vector<int32_t> second_segments;  // empty while every token has type 0
    int64_t longest_sequence = 0;
    int64_t truncated_rows = 0;
    std::vector<uint32_t> row_ends;  // the sequence after each row's last; empty while each row is one sequence
    int64_t longest_joined_row = 0;  // of those that have several
  };

  // Makes an empty store. Without a file, it creates its own when it needs one.
  explicit TokenStore(int64_t vocabulary_size, std::shared_ptr<ScratchFile> file = nullptr);
  // Opens a finished store, whose tokens are at the start of `file`.
  TokenStore(int64_t vocabulary_size, std::shared_ptr<const InputFile> file, Index index);

  void reserve(size_t rows) { index_.starts.reserve(rows + 1); }
  void append(const Encoding& row) { append_row(std::span(&row, 1)); }
  void append_row(std::span<const Encoding> sequences);
  // Call this after the last row. It writes the buffered tokens, and frees the spare capacity.
  void finish();
  // Says that each row's two sequences are its two forms under --augment, of which a training step reads one.
  void mark_as_two_forms() { forms_ = 2; }
  int64_t forms() const { return forms_; }
  // Hashes a row's `ids`, so that rows which the model cannot tell apart have one key. Either form may come first.
  uint64_t key_of(size_t row, std::span<const int32_t> ids) const;

  size_t rows() const { return index_.row_ends.empty() ? sequences() : index_.row_ends.size(); }
  size_t sequences() const { return index_.starts.size() - 1; }
  int64_t tokens() const { return index_.starts.back(); }
  int64_t longest_sequence() const { return index_.longest_sequence; }
  int64_t longest_row() const { return std::max(index_.longest_sequence, index_.longest_joined_row); }
  int64_t truncated_rows() const { return index_.truncated_rows; }
  size_t token_bytes() const { return half_at(rows()) * sizeof(uint16_t); }
  const Index& index() const { return index_; }
  // Returns the bytes that the store holds in memory.
  size_t bytes() const;
  // Returns a warning with its remedy if the store is large and its file is kept in memory, and otherwise "".
  std::string warning_of_tmpfs() const;

  // A row's sequences are numbered from this up to that of the next row, which may be `rows()`.
  size_t first_sequence(size_t row) const {
    return index_.row_ends.empty() || row == 0 ? row : index_.row_ends[row - 1];
  }
  size_t row_of(size_t sequence) const;
  Sequence sequence(size_t number) const;
  // Returns where a sequence starts among all the store's tokens.
  int64_t start_of(size_t sequence) const { return index_.starts[sequence]; }

  int64_t length(size_t row) const { return start_of(first_sequence(row + 1)) - start_of(first_sequence(row)); }
  int32_t second_segment(size_t row) const { return sequence(first_sequence(row)).second_segment; }

  // These add the ids to the end of `ids`.
  void read(size_t row, std::vector<int32_t>& ids) const {
    read_sequences(first_sequence(row), first_sequence(row + 1), ids);
  }
  void read_sequences(size_t first, size_t end, std::vector<int32_t>& ids) const;
  // Visits every row in order, with far fewer system calls than `read` would make.
  void scan(const std::function<void(size_t row, std::span<const int32_t> ids)>& visit) const;
  // The token ids are returned in ascending order.
  std::vector<int32_t> ids_used_by(std::span<const uint32_t> rows) const;

 private:
  size_t halves_per_token() const { return vocabulary_size_ > 0x10000 ? 2 : 1; }
  size_t half_at(size_t row) const { return static_cast<size_t>(start_of(first_sequence(row))) * halves_per_token(); }
  void append_sequence(const Encoding& row);
  void flush();
  void read_halves(size_t first, std::span<uint16_t> out) const;
  void append_ids(std::span<const uint16_t> halves, std::vector<int32_t>& ids) const;

  int64_t vocabulary_size_;
  Index index_;
  int64_t forms_ = 1;
  // At most one of these two is set.
  std::shared_ptr<ScratchFile> scratch_;
  std::shared_ptr<const InputFile> finished_;
  std::vector<uint16_t> waiting_;  // the last tokens, which are not in the file yet
};

}  // namespace tightfit
