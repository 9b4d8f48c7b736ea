// Writes token ids in formats that other tools read.
#pragma once

#include <cstdint>

#include "data/files/packed_file.h"
#include "data/tokens/token_store.h"

namespace tightfit {

// Returns whether some row is a pair whose second text has tokens of type 1.
bool has_token_types(const TokenStore& tokens);

// Writes `{"input_ids": [...]}` on each line, with `token_type_ids` if there are any.
void write_token_lines(const TokenStore& tokens, PackedFile& file);
// Writes a NumPy array of int32, as wide as the longest row and padded on the right.
void write_token_array(const TokenStore& tokens, int32_t pad_id, PackedFile& file);
// Writes that array's attention mask, as int8.
void write_mask_array(const TokenStore& tokens, PackedFile& file);

}  // namespace tightfit
