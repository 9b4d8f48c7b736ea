#pragma once

#include <cstdint>
#include <map>

#include "base/files.h"
#include "base/json.h"
#include "text/added_tokens.h"
#include "text/tokenizer_source.h"

namespace tightfit::text {

using AddedById = std::map<int32_t, AddedToken>;

// With the ids that a Tokenizer gives them.
AddedById number_added_tokens(const LoadedTokenizer& tokenizer);

// As tokenizer.json and tokenizer_config.json spell it, without its id.
Json added_token_json(const AddedToken& token);

// Writes a tokenizer.json, an entry of the tables at a time. The components must be whole, as `tokenizers` wants them.
void write_tokenizer_file(const LoadedTokenizer& tokenizer, const AddedById& added, const Path& path);

// Rewrites the "added_tokens" of a tokenizer.json, and leaves its other bytes as they are.
void replace_added_tokens(const AddedById& added, const Path& path);

}  // namespace tightfit::text
