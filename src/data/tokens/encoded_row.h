// Holds one tokenised row, which the model reads as one sequence or as several.
#pragma once

#include <cstdint>
#include <vector>

#include "data/cells/tagged_text.h"
#include "text/tokenizer.h"

namespace tightfit {

struct EncodedRow {
  std::vector<Encoding> sequences;  // one, or one for each window or choice
  // These two are for tagging. Each word has the place of its token among those of all the sequences, or `kNoPlace`.
  TaggedText tagged;
  std::vector<int32_t> places;
};

// Makes each encoding a row of its own.
inline std::vector<EncodedRow> as_rows(std::vector<Encoding> encodings) {
  std::vector<EncodedRow> rows(encodings.size());
  for (size_t row = 0; row < rows.size(); ++row) rows[row].sequences.push_back(std::move(encodings[row]));
  return rows;
}

}  // namespace tightfit
