#include "train/tables/row_roles.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/observer.h"
#include "base/wording.h"
#include "data/labels/strata.h"
#include "data/labels/targets.h"
#include "data/rows/row_source.h"
#include "data/splits/column_cells.h"
#include "data/splits/folds.h"
#include "data/splits/groups.h"
#include "data/splits/split.h"
#include "data/tokens/dataset.h"
#include "data/tokens/repeats.h"
#include "data/tokens/row_targets.h"
#include "train/settings/settings.h"
#include "train/tables/second_stage.h"
#include "train/tables/seen_rows.h"

namespace tightfit {
namespace {

// This covers a row's stratum, its index in an order and in a copy of that, and its side of a split.
constexpr size_t kSplittingBytesPerRow = 16;
// This covers the groups, with their own orders and sorts.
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

Folds folds_of_column(const SplitSettings& split, const ColumnCells& column) {
  Folds folds = read_folds(column);
  if (split.folds.value_or(folds.count) != folds.count) {
    refuse("--folds: is {}, and {} gives {}.\nLeave --folds out.", *split.folds, column.place(),
           counted(folds.count, "fold"));
  }
  return folds;
}

// Returns the user's groups, joined where they have equal rows, or nothing if every row stands alone.
std::optional<Groups> groups_to_keep_whole(const DataJob& job, const Dataset& train, std::optional<Groups> given) {
  if (job.settings.first_rules) return given;
  Repeats repeats = join_repeats(train.tokens, given ? &*given : nullptr);
  if (repeats.joins == 0) return given;
  const auto rows = static_cast<double>(train.tokens.rows());
  const std::optional<int64_t>& folds = job.settings.split.folds;
  const double part = rows * (folds ? 1 / static_cast<double>(*folds) : 0.5);
  if (!given ||
      static_cast<double>(repeats.groups.largest()) <= std::max(part, static_cast<double>(given->largest()))) {
    return std::move(repeats.groups);
  }
  // A text such as "Thanks" ties most groups together. They stay as they were given, and its rows go unscored.
  return given;
}

Folds drawn_folds(const SplitSettings& split, const Dataset& train, const std::optional<Groups>& groups) {
  const Targets& targets = train.targets;
  const uint64_t seed = split.seed;
  if (const std::optional<int64_t>& count = split.folds)
    return groups ? grouped_folds(targets, *groups, *count, seed) : stratified_folds(targets, *count, seed);
  const double fraction = split.valid_fraction;
  if (groups && train.has_targets()) return grouped_split(targets, *groups, fraction, seed);

  Folds folds{1, std::vector<int32_t>(train.tokens.rows(), Folds::kAlwaysTrained)};
  if (groups) {
    for (const uint32_t group : random_rows(groups->count(), fraction, seed)) {
      for (const uint32_t row : groups->rows_of(group)) folds.of_row[row] = 0;
    }
    return folds;
  }
  for (const uint32_t row : train.has_targets() ? stratified_split(targets, fraction, seed).valid
                                                : random_rows(folds.of_row.size(), fraction, seed))
    folds.of_row[row] = 0;
  return folds;
}

// A run without folds holds out rows of the teacher's first fold, whose model is then the one to learn from.
EarlierRows for_this_split(EarlierRows seen, const SplitSettings& split) {
  if (!seen.is_by_fold || split.cross_validates()) return seen;
  std::ranges::replace_if(seen.states, [](int32_t state) { return state > 0; }, SeenRows::kTrainedOn);
  seen.is_by_fold = false;
  return seen;
}

// A student's folds follow its teacher's, so with fewer it would leave rows unscored, and with more some would be
// empty.
// That does not matter if the teacher knows hardly any of the rows.
void require_teachers_folds(const Folds& folds, const EarlierRows& teacher) {
  const int32_t count = std::ranges::max(teacher.states) + 1;
  if (!teacher.is_by_fold || count == folds.count) return;
  const auto known = std::ranges::count_if(teacher.states, [](int32_t state) { return state >= 0; });
  if (10 * known < std::ssize(teacher.states)) return;
  refuse(
      "--teacher: {} has {}, and this run has {}.\nA student's folds follow its teacher's, so give both the same "
      "number.",
      teacher.name, counted(count, "fold"), folds.count);
}

// These folds split neither a group nor equal rows, and hold out no row that the model has trained on already.
Folds honest_folds(const DataJob& job, const Dataset& train, std::optional<Groups> given) {
  const size_t rows = train.tokens.rows();
  if (!job.settings.split.holds_rows_out()) return {1, std::vector<int32_t>(rows, Folds::kAlwaysTrained)};
  std::optional<Groups> groups = groups_to_keep_whole(job, train, std::move(given));
  Folds folds = drawn_folds(job.settings.split, train, groups);
  std::vector<EarlierRows> earlier;
  if (!job.seen.is_empty() && !job.settings.first_rules) earlier.push_back(job.seen.among(train));
  if (job.teachers_rows) earlier.push_back(for_this_split(job.teachers_rows(train), job.settings.split));
  if (job.teachers_rows) require_teachers_folds(folds, earlier.back());
  for (const EarlierRows& seen : earlier) {
    if (count_leaks(folds, seen) == 0) continue;
    if (!groups) groups.emplace(all_rows(rows), "row");
    folds = hold_out_unseen(job.settings.split, train.targets, *groups, folds, seen);
    job.observer.note(fmt::format("Only rows that {} has not trained on are held out.", seen.name));
  }

  if (earlier.size() == 2 && count_leaks(folds, earlier.front()) > 0)
    refuse(
        "--teacher: it held out other rows than --model did, so no rows are left for an honest score.\nTrain both with "
        "the same --split-seed, or pass rows that neither has seen as --valid.");
  // A row without a label cannot be scored, and every fold can learn the teacher's prediction for it.
  for (size_t row = 0; job.teachers_rows && row < rows; ++row) {
    if (!train.targets.has_a_label(row)) folds.of_row[row] = Folds::kAlwaysTrained;
  }
  return folds;
}

void refuse_leaks(const DataJob& job, const TrainingData& data) {
  if (job.seen.is_empty() || job.settings.first_rules) return;
  const size_t leaks = count_leaks(data.folds, job.seen.among(data.train));
  if (leaks == 0) return;
  refuse(
      "--fold-column: it holds out {} that {} has trained on, so the score would be too optimistic.\nGive those rows "
      "-1, or "
      "pass --folds K in its place.",
      counted(static_cast<int64_t>(leaks), "row"), job.seen.name());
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

// Whether rows are equal shows only as they are split, so room for groups is always counted.
size_t splitting_bytes(const DataJob& job, const TrainingData& data) {
  const Targets& targets = data.train.targets;
  const size_t rows = data.train.tokens.rows();
  const auto folds = static_cast<size_t>(data.folds.count) + 1;
  const size_t strata =
      data.train.has_targets() ? std::max<size_t>(targets.outputs(), std::ranges::max(strata_of(targets))) + 1 : 0;
  // Folds are dealt from the rows of each label, which are at most one number for each target.
  const bool deals_labels = has_several_labels(targets) && data.cross_validates;
  return rows * kSplittingBytesPerRow + std::max(rows * kGroupingBytesPerRow, bytes_to_join_repeats(rows)) +
         (job.seen.is_empty() && !job.teachers_rows ? 0 : SeenRows::bytes(rows)) +
         folds * (kSplittingBytesPerFold + strata * sizeof(uint32_t)) + (deals_labels ? targets.bytes() : 0);
}

}  // namespace

void assign_roles(const DataJob& job, const LabelSpool& labels, TrainingData& data) {
  const SplitSettings& split = job.settings.split;
  Observer& observer = job.observer;
  Dataset& train = data.train;
  if (const auto column = take_column(train, "--weight", labels)) train.weights = read_weights(*column);

  const std::optional<ColumnCells> group_column = take_column(train, "--group", labels);
  std::optional<Groups> groups;
  if (train.targets.scheme().ranks()) train.groups = group_candidates(group_column.value(), train.targets);
  if (group_column && (split.holds_rows_out() || train.groups)) {
    groups = train.groups ? *train.groups : read_groups(*group_column);
    observer.fact("groups", fmt::format("{} in {}", with_commas(static_cast<int64_t>(groups->count())),
                                        in_quotes(group_column->name)));
    train.group_numbers.resize(train.tokens.rows());
    for (uint32_t group = 0; group < groups->count(); ++group) {
      for (const uint32_t row : groups->rows_of(group)) train.group_numbers[row] = group;
    }
  } else if (group_column) {
    observer.note("--group has no effect, since no rows of --train are held out.");
  }

  if (const auto column = take_column(train, "--fold-column", labels)) {
    data.folds = folds_of_column(split, *column);
    if (groups) refuse_split_groups(*group_column, *groups, data.folds);
    if (!groups) train.group_numbers.assign(data.folds.of_row.begin(), data.folds.of_row.end());
    refuse_leaks(job, data);
  } else {
    data.folds = honest_folds(job, train, std::move(groups));
  }
  require_rows_to_train_on(data);
  data.splitting_bytes = splitting_bytes(job, data);
}

void split_unlabelled(const DataJob& job, TrainingData& data) {
  data.folds = honest_folds(job, data.train, std::nullopt);
  data.splitting_bytes = splitting_bytes(job, data);
}

}  // namespace tightfit
