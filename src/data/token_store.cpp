#include "data/token_store.h"

#include <algorithm>

namespace tightfit {

TokenStore::TokenStore(int64_t vocabulary_size) : vocabulary_size_(vocabulary_size), wide_(vocabulary_size > 0x10000) {}

void TokenStore::append(const Encoding& row) {
  for (const int32_t id : row.ids) {
    halves_.push_back(static_cast<uint16_t>(id));
    if (wide_) halves_.push_back(static_cast<uint16_t>(static_cast<uint32_t>(id) >> 16U));
  }
  starts_.push_back(starts_.back() + std::ssize(row.ids));
  second_segments_.push_back(row.second_segment);
  longest_row_ = std::max<int64_t>(longest_row_, std::ssize(row.ids));
  truncated_rows_ += row.truncated ? 1 : 0;
}

void TokenStore::read(size_t row, std::vector<int32_t>& ids) const {
  for (auto token = static_cast<size_t>(starts_[row]); token < static_cast<size_t>(starts_[row + 1]); ++token) {
    const uint32_t id = wide_ ? halves_[2 * token] | uint32_t{halves_[2 * token + 1]} << 16U : halves_[token];
    ids.push_back(static_cast<int32_t>(id));
  }
}

std::vector<int32_t> TokenStore::ids_used_by(std::span<const uint32_t> rows) const {
  std::vector<bool> used(static_cast<size_t>(vocabulary_size_));
  std::vector<int32_t> ids;
  for (const uint32_t row : rows) {
    ids.clear();
    read(row, ids);
    for (const int32_t id : ids) used[static_cast<size_t>(id)] = true;
  }
  ids.clear();
  for (size_t id = 0; id < used.size(); ++id) {
    if (used[id]) ids.push_back(static_cast<int32_t>(id));
  }
  return ids;
}

}  // namespace tightfit
