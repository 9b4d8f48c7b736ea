#include "text/merges.h"

#include <algorithm>
#include <bit>

namespace tightfit::text {
namespace {

// The least of a row of keys, as a binary tree of minima. Unlike a heap it holds no stale entries, and a change takes
// the same steps whatever the keys are, so the processor has no branch to guess.
class Tournament {
 public:
  static constexpr uint64_t kNoKey = std::numeric_limits<uint64_t>::max();

  template <class KeyAt>
  Tournament(size_t count, KeyAt key_at) : first_leaf_(std::bit_ceil(count)), nodes_(first_leaf_ + count + 1, kNoKey) {
    for (size_t i = 0; i < count; ++i) nodes_[first_leaf_ + i] = key_at(i);
    for (size_t node = (first_leaf_ + count - 1) / 2; node > 0; --node)
      nodes_[node] = std::min(nodes_[2 * node], nodes_[2 * node + 1]);
  }

  uint64_t least() const { return nodes_[1]; }
  void set(size_t position, uint64_t key) {
    size_t node = first_leaf_ + position;
    for (; node > 1; node /= 2) {
      nodes_[node] = key;
      key = std::min(key, nodes_[node ^ 1U]);
    }
    nodes_[node] = key;
  }

 private:
  size_t first_leaf_;
  std::vector<uint64_t> nodes_;  // the children of n are 2n and 2n + 1
};

struct Link {
  uint32_t previous, next;  // past the end when there is none
};

}  // namespace

Merges::Merges(size_t count) : slots_(std::bit_ceil(2 * count + 1)) { results_.reserve(count); }

void Merges::add(int32_t left, int32_t right, int32_t result) {
  slots_[slot_of(left, right)] = {left, right, static_cast<uint32_t>(results_.size())};
  results_.push_back(result);
}

inline size_t Merges::slot_of(int32_t left, int32_t right) const {
  const uint64_t pair = static_cast<uint64_t>(left) << 32U | static_cast<uint32_t>(right);
  for (size_t probe = (pair * 0x9e3779b97f4a7c15U) >> 36U;; ++probe) {
    const size_t index = probe & (slots_.size() - 1);
    const Slot& slot = slots_[index];
    if (slot.rank == kNoRank || (slot.left == left && slot.right == right)) return index;
  }
}

size_t Merges::apply(std::span<int32_t> tokens, TextRange* ranges) const {
  const auto count = static_cast<uint32_t>(tokens.size());
  if (count < 2) return count;
  // Rank, then position: of equal merges the leftmost goes first.
  const auto key_of = [&](size_t position, size_t next) {
    if (next >= count) return Tournament::kNoKey;
    return uint64_t{slots_[slot_of(tokens[position], tokens[next])].rank} << 32U | position;
  };
  std::vector<Link> links(count);
  for (uint32_t i = 0; i < count; ++i) links[i] = {i - 1, i + 1};
  Tournament pairs(count, [&](size_t position) { return key_of(position, position + 1); });

  for (uint64_t best = pairs.least(); best >> 32U != kNoRank; best = pairs.least()) {
    const auto position = static_cast<uint32_t>(best);
    const auto [previous, absorbed] = links[position];
    const uint32_t next = links[absorbed].next;
    tokens[position] = results_[best >> 32U];
    links[position].next = next;
    if (next < count) links[next].previous = position;
    pairs.set(absorbed, Tournament::kNoKey);
    pairs.set(position, key_of(position, next));
    if (previous < count) pairs.set(previous, key_of(previous, position));
  }

  size_t length = 0;
  for (uint32_t position = 0; position < count; position = links[position].next) {
    if (ranges != nullptr) ranges[length] = {ranges[position].start, ranges[links[position].next - 1].end};
    tokens[length++] = tokens[position];
  }
  return length;
}

}  // namespace tightfit::text
