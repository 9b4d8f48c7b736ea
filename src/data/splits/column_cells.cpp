#include "data/splits/column_cells.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "base/error.h"
#include "base/frames.h"
#include "base/wording.h"

namespace tightfit {
namespace {

// Renumbering would make --fold, the folders and oof.csv disagree with the user's own table.
void refuse_gaps(const ColumnCells& column, const Folds& folds) {
  std::vector<bool> used(folds.count);
  for (const int32_t fold : folds.of_row) {
    if (fold != Folds::kAlwaysTrained) used[fold] = true;
  }
  const auto gap = std::ranges::find(used, false);
  if (gap == used.end()) return;
  const bool starts_at_one = gap == used.begin() && std::ranges::count(used, false) == 1;
  refuse("{}: the folds go up to {}, and no row is in fold {}.\n{}", column.place(), folds.count - 1,
         gap - used.begin(),
         starts_at_one ? "Folds are numbered from 0: subtract 1 from each."
                       : "Number them from 0 with no gap, and check that --rows reaches them all.");
}

}  // namespace

std::string ColumnCells::place() const { return fmt::format("{}, column {}", labels.heading().file, in_quotes(name)); }

std::string ColumnCells::place(size_t row) const {
  return fmt::format("{}, column {}", labels.row(row).row_place(0), in_quotes(name));
}

std::vector<float> read_weights(const ColumnCells& column) {
  std::vector<float> weights(column.cells.size());
  for (size_t row = 0; row < weights.size(); ++row) {
    const std::optional<double> value = parse_number(trimmed(column.cells[row]));
    if (!value || *value < 0 || *value > std::numeric_limits<float>::max()) {
      refuse("{}: {} is not a weight.\nWrite a finite number that is not negative; 0 leaves the row out of the loss.",
             column.place(row), in_quotes(column.cells[row]));
    }
    weights[row] = static_cast<float>(*value);
  }
  if (std::ranges::max(weights) == 0)
    refuse("{}: every weight is 0, so there is nothing to learn.\nCheck --weight.", column.place());
  return weights;
}

Groups read_groups(const ColumnCells& column) {
  for (size_t row = 0; row < column.cells.size(); ++row) {
    if (!trimmed(column.cells[row]).empty()) continue;
    refuse("{}: the group is empty.\nFill it in. A row that belongs with no other can take its id.", column.place(row));
  }
  return Groups(column.cells);
}

Folds read_folds(const ColumnCells& column) {
  Folds folds{0, std::vector<int32_t>(column.cells.size())};
  // The limit of --folds.
  constexpr double kMostFolds = 1e6;
  for (size_t row = 0; row < folds.of_row.size(); ++row) {
    const std::optional<double> value = parse_number(trimmed(column.cells[row]));
    if (!value || *value != std::floor(*value) || *value < Folds::kAlwaysTrained || *value >= kMostFolds) {
      refuse("{}: {} is not a fold.\nNumber the folds from 0, and write -1 for a row that is always trained on.",
             column.place(row), in_quotes(column.cells[row]));
    }
    folds.of_row[row] = static_cast<int32_t>(*value);
    folds.count = std::max(folds.count, folds.of_row[row] + 1);
  }
  if (folds.count == 0) {
    refuse(
        "{}: every row has -1, so none is held out.\nGive some rows a fold, or pass --valid-fraction 0 in place of "
        "--fold-column.",
        column.place());
  }
  refuse_gaps(column, folds);
  return folds;
}

void refuse_split_groups(const ColumnCells& group_column, const Groups& groups, const Folds& folds) {
  for (size_t group = 0; group < groups.count(); ++group) {
    const uint32_t first = groups.rows_of(group).front();
    for (const uint32_t row : groups.rows_of(group)) {
      if (folds.of_row[row] == folds.of_row[first]) continue;
      const LabelCells other = group_column.labels.row(first);
      refuse(
          "{}: --fold-column splits the group {}, which has fold {} here and {} on {}.\nGive its rows one fold, or "
          "pass --folds K in place of --fold-column.",
          group_column.place(row), in_quotes(group_column.cells[row]), folds.of_row[row], folds.of_row[first],
          line_in(other.file, other.lines[0]));
    }
  }
}

}  // namespace tightfit
