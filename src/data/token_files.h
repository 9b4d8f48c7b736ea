// Token ids in formats that other tools read.
#pragma once

#include <cstdint>

#include "base/files.h"
#include "data/token_store.h"

namespace tightfit {

// `{"input_ids": [...]}` on each line.
void write_token_lines(const TokenStore& tokens, AtomicFile& file);
// A NumPy array of int32, as wide as the longest row and padded on the right.
void write_token_array(const TokenStore& tokens, int32_t pad_id, AtomicFile& file);
// Its attention mask, as int8.
void write_mask_array(const TokenStore& tokens, AtomicFile& file);

}  // namespace tightfit
