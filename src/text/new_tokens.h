#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/files.h"

namespace tightfit {

struct NewToken {
  int32_t id;
  std::vector<int32_t> pieces;  // what the tokenizer cut its text into before, which may be nothing
};

// As `export_tokenizer`, but the copy has further added tokens, which are neither normalised nor special. Gives those
// that got a new id, in order. One that is in the vocabulary keeps its id, and an added one is left alone.
std::vector<NewToken> export_with_new_tokens(const Path& source, const Path& destination,
                                             std::span<const std::string> tokens);

}  // namespace tightfit
