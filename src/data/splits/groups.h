// Makes folds and splits that keep each group of rows together, and are as stratified and even as that allows.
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

// A group is a set of rows that are held out together.
class Groups {
 public:
  // Groups the rows by their value in a column, ignoring the spaces around it.
  explicit Groups(const StringList& cells);
  // Groups the rows by their number. `noun` is what messages call a group.
  Groups(std::span<const uint32_t> number_of_row, std::string_view noun);

  // Returns the groups for which `is_wanted(group)` is true.
  Groups only(const std::function<bool(size_t)>& is_wanted) const;
  std::string_view noun() const { return noun_; }
  size_t largest() const;

  size_t count() const { return starts_.size() - 1; }
  // The rows are in ascending order.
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

// Every fold gets at least one group.
Folds grouped_folds(const Targets& targets, const Groups& groups, int64_t count, uint64_t seed);
// Returns one fold, which holds out about `fraction` of the rows. Each side gets at least one group.
Folds grouped_split(const Targets& targets, const Groups& groups, double fraction, uint64_t seed);

}  // namespace tightfit
