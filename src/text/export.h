#pragma once

#include <functional>

#include "base/json.h"
#include "text/special_tokens.h"
#include "text/tokenizer_writer.h"

namespace tightfit::text {

// Makes a tokenizer_config.json the only source of added and special tokens, since it then hides the older files.
void name_tokens(const AddedById& added, const SpecialTokens& special, Json& config);

// `export_tokenizer`, where `edit` has the last word on tokenizer_config.json.
void export_edited(const Path& source, const Path& destination, const std::function<void(Json&)>& edit);

}  // namespace tightfit::text
