// Byte-pair encoding: keep merging the neighbours whose merge was learnt first.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "text/text_range.h"

namespace tightfit::text {

class Merges {
 public:
  static constexpr size_t kMostTokens = std::numeric_limits<int32_t>::max();

  // With room for `count`.
  explicit Merges(size_t count);

  // Ranks after all that came before, also when it repeats a pair.
  void add(int32_t left, int32_t right, int32_t result);
  // Merges a word of up to kMostTokens in place, and gives its new length. Takes O(n log n).
  // Unless `ranges` is null it has one for each token, and they are merged too.
  size_t apply(std::span<int32_t> tokens, TextRange* ranges = nullptr) const;

 private:
  static constexpr uint32_t kNoRank = std::numeric_limits<uint32_t>::max();
  struct Slot {
    int32_t left = 0;
    int32_t right = 0;
    uint32_t rank = kNoRank;
  };

  size_t slot_of(int32_t left, int32_t right) const;

  std::vector<Slot> slots_;       // open addressing, at most half full
  std::vector<int32_t> results_;  // by rank
};

}  // namespace tightfit::text
