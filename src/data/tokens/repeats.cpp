#include "data/tokens/repeats.h"

#include <algorithm>

namespace tightfit {

Repeats join_repeats(const TokenStore& tokens, const Groups* given) {
  // This is a union-find: each row leads, through others, to the first row of its group.
  std::vector<uint32_t> leaders = all_rows(tokens.rows());
  const auto leader_of = [&](uint32_t row) {
    while (leaders[row] != row) row = leaders[row] = leaders[leaders[row]];
    return row;
  };
  for (size_t group = 0; given != nullptr && group < given->count(); ++group) {
    for (const uint32_t row : given->rows_of(group)) leaders[row] = given->rows_of(group).front();
  }
  size_t joins = 0;
  {
    std::vector<uint64_t> keys(tokens.rows());
    tokens.scan([&](size_t row, std::span<const int32_t> ids) { keys[row] = tokens.key_of(row, ids); });
    std::vector<uint32_t> order = all_rows(keys.size());
    std::ranges::sort(order, {}, [&](uint32_t row) { return keys[row]; });
    for (size_t place = 1; place < order.size(); ++place) {
      if (keys[order[place]] != keys[order[place - 1]]) continue;
      const auto [first, second] = std::minmax({leader_of(order[place - 1]), leader_of(order[place])});
      leaders[second] = first;
      joins += first != second ? 1 : 0;
    }
  }
  for (uint32_t row = 0; row < leaders.size(); ++row) leaders[row] = leader_of(row);
  return {Groups(leaders, given != nullptr ? "group" : "different text"), joins};
}

size_t bytes_to_join_repeats(size_t rows) { return rows * (sizeof(uint64_t) + 2 * sizeof(uint32_t)); }

}  // namespace tightfit
