#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "data/rows/row_source.h"
#include "data/tokens/token_store.h"

namespace tightfit {

// What a source's texts or token ids have become.
struct TokenisedRows {
  TokenStore tokens;
  int64_t unknown_tokens = 0;  // counted only in text
  // In windows, the row after each record's last; else empty, since each record is one row.
  std::vector<uint32_t> record_ends;

  // Adds the rows that one of a chunk's has become. `continues` is whether that is a later piece of its record.
  void append(const TableRequest& request, std::span<const Encoding> rows, bool continues);
};

}  // namespace tightfit
