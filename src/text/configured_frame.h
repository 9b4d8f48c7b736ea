#pragma once

#include "base/json.h"
#include "text/tokenizer_source.h"

namespace tightfit::text {

// For files that hold no post-processor: makes one from the `add_bos_token` and `add_eos_token` of `config`.
void frame_as_configured(const JsonFields& config, LoadedTokenizer& tokenizer);

}  // namespace tightfit::text
