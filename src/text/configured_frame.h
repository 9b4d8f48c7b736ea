#pragma once

#include "base/json.h"
#include "text/tokenizer_source.h"

namespace tightfit::text {

// For files that hold no post-processor: makes one from the `add_bos_token` and `add_eos_token` of `config`.
void frame_as_configured(const JsonFields& config, LoadedTokenizer& tokenizer);

// The tokens around a text, and before the second of a pair. An empty one is left out.
struct Framing {
  std::string start, second_start, end;
};
void frame_with(const Framing& framing, LoadedTokenizer& tokenizer);

}  // namespace tightfit::text
