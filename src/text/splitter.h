#pragma once

#include <cstddef>
#include <cstdint>

#include "text/pattern.h"
#include "text/pre_tokenizer.h"
#include "text/unicode.h"

namespace tightfit::text {

// What becomes of the delimiters when a piece is split.
enum class Delimiters : uint8_t { removed, isolated, merged_with_previous, merged_with_next, contiguous };

// Splits one piece, given its matches from left to right. With `invert`, the delimiters are what lies between them.
class Splitter {
 public:
  Splitter(Piece piece, Delimiters rule, bool invert, const PieceSink& emit)
      : piece_(piece), rule_(rule), invert_(invert), emit_(emit) {}

  void match(size_t begin, size_t end) {
    if (begin > end_) extend(begin, invert_);
    extend(end, !invert_);
  }
  void finish() {
    if (piece_.text.size() > end_) extend(piece_.text.size(), invert_);
    flush();
  }

 private:
  void extend(size_t end, bool is_delimiter) {
    const bool joins = (rule_ == Delimiters::merged_with_previous && is_delimiter && !in_delimiter_) ||
                       (rule_ == Delimiters::merged_with_next && !is_delimiter && in_delimiter_) ||
                       (rule_ == Delimiters::contiguous && is_delimiter == in_delimiter_);
    if (!joins) flush();
    end_ = end;
    in_delimiter_ = is_delimiter;
  }
  void flush() {
    const bool dropped = in_delimiter_ && rule_ == Delimiters::removed;
    if (begin_ < end_ && !dropped) emit_(piece_.part(begin_, end_));
    begin_ = end_;
  }

  Piece piece_;
  Delimiters rule_;
  bool invert_;
  const PieceSink& emit_;
  size_t begin_ = 0;
  size_t end_ = 0;
  bool in_delimiter_ = false;
};

template <class Predicate>
void split_at_characters(Piece piece, Predicate is_delimiter, Delimiters rule, const PieceSink& emit) {
  Splitter splitter(piece, rule, false, emit);
  for (size_t begin = 0, end = 0; begin < piece.text.size(); begin = end) {
    if (is_delimiter(next_character(piece.text, end))) splitter.match(begin, end);
  }
  splitter.finish();
}

inline void split_at_pattern(Piece piece, const Pattern& pattern, Delimiters rule, bool invert, const PieceSink& emit) {
  Splitter splitter(piece, rule, invert, emit);
  pattern.for_each_match(piece.text, [&](size_t begin, size_t end) { splitter.match(begin, end); });
  splitter.finish();
}

}  // namespace tightfit::text
