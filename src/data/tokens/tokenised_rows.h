// Holds the tokens that a source's texts or token ids have become, as the cache stores them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "data/rows/row_source.h"
#include "data/tokens/token_store.h"
#include "data/tokens/word_store.h"

namespace tightfit {

struct TokenisedRows {
  TokenStore tokens;
  int64_t unknown_tokens = 0;  // counted only in text
  // With windows, this has the row after each record's last. Otherwise it is empty, since each record is one row.
  std::vector<uint32_t> record_ends;
  WordStore words;  // of tagged rows, which are not cached

  // Adds the sequences of one row of a chunk. `continues` says whether that row is a later piece of its record.
  void append(const TableRequest& request, const EncodedRow& row, bool continues);
};

}  // namespace tightfit
