// Makes an exported tokenizer_config.json mean to Transformers 4.57 what it means to Transformers 5.
#pragma once

#include "base/json.h"

namespace tightfit::text {

// `config` names its class, and is of the tokenizer whose other files are in `folder`.
void make_portable(Json& config, const Path& folder);

}  // namespace tightfit::text
