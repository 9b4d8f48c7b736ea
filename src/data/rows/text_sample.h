// Draws a random sample of bounded size from all the texts of a source.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/random.h"
#include "data/rows/row_source.h"

namespace tightfit {

// A longer text is sampled in pieces, so that one chromosome cannot fill the sample.
inline constexpr size_t kSampledPieceBytes = 1024;

struct TextSample {
  std::vector<std::string> pieces;  // in random order, so that any prefix of the list is a fair sample too
  uint64_t all_bytes = 0;           // of the texts that it was taken from
  size_t peak_bytes = 0;            // a bound, with the reader's own memory
};

// Reads all the rows. Every piece has the same chance, and those that are kept take up to `most_bytes` of memory.
TextSample sample_texts(RowSource& source, size_t most_bytes, Key key, const std::function<void(int64_t)>& on_rows);

}  // namespace tightfit
