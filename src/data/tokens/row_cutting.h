// Cuts a row into the several sequences of its windows or its choices, and finds the token of each word.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "data/rows/row_source.h"
#include "data/tokens/encoded_row.h"
#include "text/tokenizer.h"

namespace tightfit {

// Describes one of the windows that cover a text. Every token is owned by the window in which it is most central.
struct Window {
  size_t start;
  size_t end;
  size_t owned_end;  // it owns the tokens from the last window's `owned_end` up to this
};

// Returns as few windows of one length as hold `room` tokens each, and overlap by about `overlap`, which is less.
std::vector<Window> windows_over(size_t tokens, size_t room, size_t overlap);

// A tokenizer with a run's settings. They leave room for a token of each text.
struct RowCutter {
  const Tokenizer& tokenizer;
  const EncodeOptions& options;

  // The longer text of a pair is cut, and the other is repeated in each window.
  EncodedRow in_windows(const TextRow& row) const;
  // An empty choice gets an empty sequence.
  EncodedRow with_choices(const RowChunk& chunk, size_t row) const;
  // The row's last text is tagged. `listed` has its words, if the user gave those.
  EncodedRow tagged(const TextRow& row, TagUnit unit, const TaggedText* listed) const;
};

}  // namespace tightfit
