#include "train/row_roles.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/wording.h"
#include "data/column_cells.h"
#include "data/strata.h"

namespace tightfit {
namespace {

// A row's stratum, its place in an order and in a copy of that, and its side of a split.
constexpr size_t kSplittingBytesPerRow = 16;
// The groups, with their own orders and sorts.
constexpr size_t kGroupingBytesPerRow = 32;
constexpr size_t kSplittingBytesPerFold = 96;

std::optional<ColumnCells> take_column(Dataset& data, std::string_view flag, const LabelSpool& labels) {
  std::vector<OtherColumn>& columns = data.request.others;
  const auto found = std::ranges::find(columns, flag, &OtherColumn::flag);
  if (found == columns.end()) return std::nullopt;
  const auto cells = data.others.begin() + (found - columns.begin());
  ColumnCells column{found->name, std::move(*cells), labels};
  data.dropped_text_bytes += column.cells.held_bytes();
  data.others.erase(cells);
  columns.erase(found);
  return column;
}

Folds folds_of_column(const Folding& options, const ColumnCells& column) {
  Folds folds = read_folds(column);
  if (options.folds.value_or(folds.count) != folds.count) {
    refuse("--folds: is {}, and {} gives {}.\nLeave --folds out.", *options.folds, column.place(),
           counted(folds.count, "fold"));
  }
  return folds;
}

Folds drawn_folds(const TrainOptions& options, const Targets& targets, const std::optional<Groups>& groups) {
  const auto seed = static_cast<uint64_t>(options.optimisation.seed);
  if (const std::optional<int64_t>& count = options.folding.folds)
    return groups ? grouped_folds(targets, *groups, *count, seed) : stratified_folds(targets, *count, seed);
  const double fraction = options.valid_fraction.value_or(0);
  if (groups && fraction > 0) return grouped_split(targets, *groups, fraction, seed);
  Folds folds{1, std::vector<int32_t>(targets.rows(), Folds::kAlwaysTrained)};
  if (fraction > 0) {
    for (const uint32_t row : stratified_split(targets, fraction, seed).valid) folds.of_row[row] = 0;
  }
  return folds;
}

// A fold has nothing to train on when it holds out every row that counts in the loss.
void require_rows_to_train_on(const TrainingData& data) {
  const Dataset& train = data.train;
  std::optional<int32_t> only_fold;
  for (size_t row = 0; row < train.tokens.rows(); ++row) {
    if (!train.targets.has_a_label(row) || (!train.weights.empty() && train.weights[row] == 0)) continue;
    const int32_t fold = data.folds.of_row[row];
    if (fold == Folds::kAlwaysTrained || only_fold.value_or(fold) != fold) return;
    only_fold = fold;
  }
  const std::string file = train.request.path.string();
  if (!only_fold) refuse("{}: every row that has a label has a weight of 0.\nCheck --weight.", file);
  refuse("{}: {} has nothing to train on, since it holds out every row that has a label{}.\n{}.", file,
         data.cross_validates ? fmt::format("fold {}", *only_fold) : "the split",
         train.weights.empty() ? "" : " and a weight above 0",
         data.cross_validates ? "Put such rows in another fold too" : "Pass --valid-fraction 0, or --valid FILE");
}

size_t splitting_bytes(const TrainingData& data, bool has_groups) {
  const Targets& targets = data.train.targets;
  const auto folds = static_cast<size_t>(data.folds.count) + 1;
  const size_t strata = has_groups ? std::max<size_t>(targets.outputs(), std::ranges::max(strata_of(targets))) + 1 : 0;
  // Folds are dealt from the rows of each label, which are at most one number for each target.
  const bool deals_labels = has_several_labels(targets) && data.cross_validates && !has_groups;
  return targets.rows() * (kSplittingBytesPerRow + (has_groups ? kGroupingBytesPerRow : 0)) +
         folds * (kSplittingBytesPerFold + strata * sizeof(uint32_t)) + (deals_labels ? targets.bytes() : 0);
}

}  // namespace

std::vector<OtherColumn> role_columns(const TrainOptions& options) {
  std::vector<OtherColumn> columns = {
      {.name = options.weight, .flag = "--weight", .holds_numbers = true},
      {options.folding.group, "--group"},
      {.name = options.folding.fold_column, .flag = "--fold-column", .holds_numbers = true}};
  std::erase_if(columns, [](const OtherColumn& column) { return column.name.empty(); });
  return columns;
}

void assign_roles(const TrainOptions& options, const LabelSpool& labels, TrainingData& data, Observer& observer) {
  Dataset& train = data.train;
  if (const auto column = take_column(train, "--weight", labels)) train.weights = read_weights(*column);

  const std::optional<ColumnCells> group_column = take_column(train, "--group", labels);
  std::optional<Groups> groups;
  if (group_column && (data.cross_validates || options.valid_fraction > 0.0)) {
    groups = read_groups(*group_column);
    observer.fact("groups", fmt::format("{} in {}", with_commas(static_cast<int64_t>(groups->count())),
                                        in_quotes(group_column->name)));
  } else if (group_column) {
    observer.note("--group has no effect, since no rows of --train are held out.");
  }

  if (const auto column = take_column(train, "--fold-column", labels)) {
    data.folds = folds_of_column(options.folding, *column);
    if (groups) refuse_split_groups(*group_column, *groups, data.folds);
  } else {
    data.folds = drawn_folds(options, train.targets, groups);
  }
  require_rows_to_train_on(data);
  data.splitting_bytes = splitting_bytes(data, groups.has_value());
}

void split_unlabelled(const TrainOptions& options, TrainingData& data) {
  const size_t rows = data.train.tokens.rows();
  data.folds = {1, std::vector<int32_t>(rows, Folds::kAlwaysTrained)};
  data.splitting_bytes = rows * sizeof(uint32_t);
  if (options.valid_fraction == 0.0) return;
  for (const uint32_t row :
       random_rows(rows, options.valid_fraction.value_or(0), static_cast<uint64_t>(options.optimisation.seed)))
    data.folds.of_row[row] = 0;
}

}  // namespace tightfit
