// Deals held-out rows into parts, so that what is fitted to the other parts can be scored honestly on each.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "data/tokens/dataset.h"
#include "metrics/scored_rows.h"

namespace tightfit {

inline constexpr uint8_t kParts = 5;

inline constexpr uint64_t kPartBits = 7;

// Rows with the same text have the same key, and so do a ranking's candidates of one group. A key's lowest bits are the
// row's part. That follows its group if it has one, and else its text, so that neither is both fitted and scored.
std::vector<uint64_t> keys_of(const Dataset& table, std::span<const uint32_t> rows);

inline uint64_t in_part(uint64_t key, uint64_t number) { return (key & ~kPartBits) | (number % kParts); }
inline uint8_t part_of(uint64_t key) { return static_cast<uint8_t>(key & kPartBits); }

// Returns the places in `set.rows` of the rows that count in the metrics and whose key passes the test.
template <class Test>
std::vector<uint32_t> places_where(const ScoredRows& set, std::span<const uint64_t> keys, Test passes) {
  std::vector<uint32_t> places;
  for (uint32_t place = 0; place < keys.size(); ++place) {
    const uint32_t row = set.rows[place];
    if (set.targets.is_scored(row) && set.targets.has_a_label(row) && passes(keys[place])) places.push_back(place);
  }
  return places;
}

}  // namespace tightfit
