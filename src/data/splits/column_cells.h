// Reads the columns of a training table that give each row's weight, group or fold.
#pragma once

#include <string>
#include <vector>

#include "data/labels/label_spool.h"
#include "data/splits/groups.h"

namespace tightfit {

// Holds one such column as it was written.
struct ColumnCells {
  std::string name;
  StringList cells;
  const LabelSpool& labels;  // of the same table, for its name and lines

  // Returns a location such as `train.csv, column "fold"`.
  std::string place() const;
  // Returns a location such as `train.csv, line 7, column "fold"`.
  std::string place(size_t row) const;
};

// The weights must be finite, not negative and not all zero.
std::vector<float> read_weights(const ColumnCells& column);
// Refuses an empty cell.
Groups read_groups(const ColumnCells& column);
// Folds must be numbered from 0 with no gap, and -1 marks a row that is always trained on.
Folds read_folds(const ColumnCells& column);
void refuse_split_groups(const ColumnCells& group_column, const Groups& groups, const Folds& folds);

}  // namespace tightfit
