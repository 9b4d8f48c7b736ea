// Token ids in formats that other tools read.
#pragma once

#include <cstdint>
#include <optional>

#include "base/files.h"
#include "data/token_store.h"

namespace tightfit {

// `{"input_ids": [...]}` on each line.
void write_token_lines(const TokenStore& tokens, AtomicFile& file);
// A NumPy array of int32, as wide as the longest row and padded on the right.
void write_token_array(const TokenStore& tokens, int32_t pad_id, AtomicFile& file);

// The id of the padding token of the tokenizer in `folder`, else that of the config there.
std::optional<int32_t> find_pad_id(const Tokenizer& tokenizer, const Path& folder);

}  // namespace tightfit
