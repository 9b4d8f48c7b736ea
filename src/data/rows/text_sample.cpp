#include "data/rows/text_sample.h"

#include <algorithm>
#include <limits>
#include <string_view>
#include <utility>

#include "text/unicode.h"

namespace tightfit {
namespace {

constexpr size_t kChunkRows = 2048;
// This covers a piece's entry in the list, and the allocator's overhead for it.
constexpr size_t kBytesPerPiece = 64;

// A piece ends before a space where it can, since a tokenizer joins a space to the word after it.
std::string_view first_piece(std::string_view text) {
  if (text.size() <= kSampledPieceBytes) return text;
  const size_t space = text.rfind(' ', kSampledPieceBytes);
  if (space != std::string_view::npos && space > 0) return text.substr(0, space);
  return text.substr(0, text::previous_start(text, kSampledPieceBytes + 1));
}

// Each piece draws a random number, and those with the lowest are kept.
class Reservoir {
 public:
  Reservoir(size_t most_bytes, Key key) : most_bytes_(most_bytes), key_(key) {}

  void offer(std::string_view piece) {
    const double draw = uniform(key_, offered_++);
    if (draw >= least_dropped_) return;
    kept_.emplace_back(draw, piece);
    std::ranges::push_heap(kept_);
    bytes_ += kBytesPerPiece + piece.size();
    peak_bytes_ = std::max(peak_bytes_, bytes_);
    while (bytes_ > most_bytes_) {
      std::ranges::pop_heap(kept_);
      least_dropped_ = kept_.back().first;
      bytes_ -= kBytesPerPiece + kept_.back().second.size();
      kept_.pop_back();
    }
  }

  std::vector<std::string> take() {
    std::ranges::sort(kept_);
    std::vector<std::string> pieces;
    pieces.reserve(kept_.size());
    for (auto& [draw, piece] : kept_) pieces.push_back(std::move(piece));
    return pieces;
  }

  // The list is copied as it grows and when it is taken, and dropped pieces leave holes in the heap.
  size_t peak_bytes() const { return 3 * peak_bytes_; }

 private:
  size_t most_bytes_;
  Key key_;
  std::vector<std::pair<double, std::string>> kept_;  // a heap
  double least_dropped_ = std::numeric_limits<double>::infinity();
  uint64_t offered_ = 0;
  size_t bytes_ = 0;
  size_t peak_bytes_ = 0;
};

}  // namespace

TextSample sample_texts(RowSource& source, size_t most_bytes, Key key, const std::function<void(int64_t)>& on_rows) {
  // The reader holds a record twice and a chunk once, and each is copied as it grows.
  constexpr size_t kReadingFactor = 9;
  TextSample sample;
  Reservoir reservoir(most_bytes, key);
  const auto offer = [&](std::string_view text) {
    sample.all_bytes += text.size();
    while (!text.empty()) {
      const std::string_view piece = first_piece(text);
      reservoir.offer(piece);
      text.remove_prefix(piece.size());
    }
  };
  int64_t rows = 0;
  for (RowChunk chunk; source.next(chunk, kChunkRows);) {
    for (const TextRow& row : chunk.texts()) {
      offer(row.first);
      offer(row.second.value_or(""));
    }
    rows += static_cast<int64_t>(chunk.rows());
    on_rows(rows);
  }
  sample.pieces = reservoir.take();
  const LongestRow longest = source.longest();
  sample.peak_bytes =
      reservoir.peak_bytes() + kReadingFactor * (kChunkBytes + std::max(longest.texts, longest.all_columns));
  return sample;
}

}  // namespace tightfit
