#include "tuning/parts.h"

#include "base/digest.h"

namespace tightfit {

std::vector<uint64_t> keys_of(const Dataset& table, std::span<const uint32_t> rows) {
  const std::span<const uint32_t> groups = table.targets.groups();
  std::vector<uint64_t> keys;
  keys.reserve(rows.size());
  std::vector<int32_t> ids;
  for (const uint32_t row : rows) {
    if (!groups.empty()) {
      keys.push_back(digest_of_bytes(std::as_bytes(groups.subspan(row, 1))));
    } else if (!table.text_keys.empty()) {
      keys.push_back(table.text_keys[row]);
    } else {
      ids.clear();
      table.tokens.read(row, ids);
      keys.push_back(table.tokens.key_of(row, ids));
    }
    keys.back() = in_part(keys.back(), table.group_numbers.empty() ? keys.back() : table.group_numbers[row]);
  }
  return keys;
}

}  // namespace tightfit
