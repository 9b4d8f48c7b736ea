// Folds and splits that keep each group of rows whole, and are as stratified and even as that allows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "data/folds.h"
#include "data/string_list.h"

namespace tightfit {

// The rows that share each value of a column, apart from the spaces around it.
class Groups {
 public:
  explicit Groups(const StringList& cells);

  size_t count() const { return starts_.size() - 1; }
  // In ascending order.
  std::span<const uint32_t> rows_of(size_t group) const {
    return std::span(rows_).subspan(starts_[group], starts_[group + 1] - starts_[group]);
  }

 private:
  std::vector<uint32_t> rows_;
  std::vector<uint32_t> starts_;
};

// Every fold gets a group at least.
Folds grouped_folds(const Targets& targets, const Groups& groups, int64_t count, uint64_t seed);
// One fold, which holds out about `fraction` of the rows. Each side gets a group at least.
Folds grouped_split(const Targets& targets, const Groups& groups, double fraction, uint64_t seed);

}  // namespace tightfit
