// Keeps the text and the words of each tagged row on disk, with the place of each word's token.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/scratch_file.h"
#include "data/tokens/encoded_row.h"

namespace tightfit {

class WordStore {
 public:
  void append(const EncodedRow& row);

  size_t rows() const { return index_.size(); }
  // Returns the count of a row's words, which is 0 if the store is empty.
  size_t count(size_t row) const { return index_.empty() ? 0 : index_[row].words; }
  size_t most_words() const { return most_words_; }
  size_t most_words_of_a_window() const { return most_words_of_a_window_; }
  size_t all_words() const { return all_words_; }
  // Call this only if there are rows.
  const Path& folder() const { return file_->folder(); }
  uint64_t file_bytes() const { return file_ ? file_->size() : 0; }
  // Returns the bytes that the store holds in memory.
  size_t bytes() const { return index_.size() * sizeof(Entry) + word_ends_.size() * sizeof(uint32_t); }

  TaggedText text(size_t row) const;
  // Adds the places of `words` words, from the row's word number `first` on, to the end of `places`.
  void read_places(size_t row, size_t first, size_t words, std::vector<int32_t>& places) const;
  // Returns the number in its row of the word after a window's last. Windows are counted over all the rows.
  size_t end_of_window(size_t window) const { return word_ends_[window]; }

 private:
  // The file has the row's places at `offset`, and then its words and its text.
  struct Entry {
    uint64_t offset;
    uint32_t words;
    uint32_t text_bytes : 31;
    uint32_t is_listed : 1;
  };

  std::shared_ptr<ScratchFile> file_;
  std::vector<Entry> index_;
  std::vector<uint32_t> word_ends_;
  size_t most_words_ = 0;
  size_t most_words_of_a_window_ = 0;
  size_t all_words_ = 0;
};

}  // namespace tightfit
