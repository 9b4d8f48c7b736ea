// Learning a byte-level BPE: keep merging the pair of neighbours that is the most frequent.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace tightfit::text {

inline constexpr size_t kByteTokens = 256;
// Equal words are counted and kept once. Learning takes up to 64 bytes for each of these.
inline constexpr size_t kMostWordBytes = size_t{4} << 20U;
// Of all the learnt tokens together.
inline constexpr size_t kMostTokenBytes = size_t{8} << 20U;

struct LearntMerges {
  // The bytes are tokens 0 to 255, and each merge makes the next token.
  std::vector<std::pair<uint32_t, uint32_t>> merges;
  size_t token_bytes = 0;
  size_t text_bytes = 0;  // of the texts that were used
  size_t peak_bytes = 0;  // a bound, with the texts
};

// Uses the texts from the first on, until their different words fill kMostWordBytes. They are valid UTF-8, of less
// than 4 GiB in all. Gives fewer than `count` merges when no pair is left, or the tokens fill kMostTokenBytes. Of
// equally frequent pairs it takes the one whose newer token is the oldest, and then the one with the lowest numbers.
LearntMerges learn_merges(std::vector<std::string> texts, size_t count, const std::function<void(size_t)>& on_merged);

}  // namespace tightfit::text
