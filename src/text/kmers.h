#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "text/tokenizer.h"

namespace tightfit::text {

// Writes each word as its overlapping runs of `k` letters, with spaces between, as DNABERT's vocabularies expect. A
// word that is no longer than that, or is not ASCII, stays. The result comes in pieces, to bound the memory.
void for_each_piece_of_kmers(std::string_view text, int64_t k, const std::function<void(std::string_view)>& visit);

// Has `locate` find the tokens of each such piece, and gives a token the range in `text` of the k-mers that it is in.
LocatedTokens locate_in_kmers(std::string_view text, int64_t k,
                              const std::function<LocatedTokens(std::string_view)>& locate);

}  // namespace tightfit::text
