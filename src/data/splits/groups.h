// Folds and splits that keep each group of rows whole, and are as stratified and even as that allows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "data/cells/string_list.h"
#include "data/splits/folds.h"

namespace tightfit {

// Sets of rows that are held out together.
class Groups {
 public:
  // The rows that share each value of a column, apart from the spaces around it.
  explicit Groups(const StringList& cells);
  // The rows that share each number. `noun` is what messages call a group.
  Groups(std::span<const uint32_t> number_of_row, std::string_view noun);

  // Those for which `is_wanted(group)`.
  Groups only(const std::function<bool(size_t)>& is_wanted) const;
  std::string_view noun() const { return noun_; }
  size_t largest() const;

  size_t count() const { return starts_.size() - 1; }
  // In ascending order.
  std::span<const uint32_t> rows_of(size_t group) const {
    return std::span(rows_).subspan(starts_[group], starts_[group + 1] - starts_[group]);
  }

 private:
  Groups() = default;

  std::string_view noun_ = "group";
  std::vector<uint32_t> rows_;
  std::vector<uint32_t> starts_;
};

// In these two, a row that is in no group is always trained on.

// Every fold gets a group at least.
Folds grouped_folds(const Targets& targets, const Groups& groups, int64_t count, uint64_t seed);
// One fold, which holds out about `fraction` of the rows. Each side gets a group at least.
Folds grouped_split(const Targets& targets, const Groups& groups, double fraction, uint64_t seed);

}  // namespace tightfit
