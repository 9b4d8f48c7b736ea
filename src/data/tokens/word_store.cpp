#include "data/tokens/word_store.h"

#include <algorithm>

namespace tightfit {

void WordStore::append(const EncodedRow& row) {
  if (!file_) file_ = std::make_shared<ScratchFile>();
  const TaggedText& tagged = row.tagged;
  index_.push_back({file_->size(), static_cast<uint32_t>(tagged.words.size()),
                    static_cast<uint32_t>(tagged.text.size()), tagged.is_listed ? 1U : 0U});
  for (const auto part : {std::as_bytes(std::span(row.places)), std::as_bytes(std::span(tagged.words)),
                          std::as_bytes(std::span(tagged.text))})
    file_->append(part);
  most_words_ = std::max(most_words_, tagged.words.size());
  all_words_ += tagged.words.size();

  uint32_t word = 0;
  int64_t end = 0;
  for (const Encoding& window : row.sequences) {
    end += std::ssize(window.ids);
    const uint32_t first = word;
    while (word < row.places.size() && row.places[word] < end) ++word;
    word_ends_.push_back(word);
    most_words_of_a_window_ = std::max<size_t>(most_words_of_a_window_, word - first);
  }
}

TaggedText WordStore::text(size_t row) const {
  const Entry& entry = index_[row];
  TaggedText tagged = {std::string(entry.text_bytes, ' '), std::vector<TextRange>(entry.words), entry.is_listed != 0};
  const uint64_t offset = entry.offset + entry.words * sizeof(int32_t);
  file_->read_at(offset, std::as_writable_bytes(std::span(tagged.words)));
  file_->read_at(offset + entry.words * sizeof(TextRange), std::as_writable_bytes(std::span(tagged.text)));
  return tagged;
}

void WordStore::read_places(size_t row, size_t first, size_t words, std::vector<int32_t>& places) const {
  if (words == 0) return;
  places.resize(places.size() + words);
  file_->read_at(index_[row].offset + first * sizeof(int32_t), std::as_writable_bytes(std::span(places).last(words)));
}

}  // namespace tightfit
