#include "data/splits/folds.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "base/random.h"
#include "data/splits/column_cells.h"
#include "data/splits/groups.h"
#include "helpers.h"
#include "label_fixtures.h"

namespace tightfit {
namespace {

using Names = std::vector<std::string>;

StringList list_with(const Names& cells) {
  StringList list;
  for (const std::string& cell : cells) list.push_back(cell);
  return list;
}

// Returns the largest difference between two folds in the number of their rows that pass.
template <class Test>
int64_t spread(const Folds& folds, Test passes) {
  std::vector<int64_t> counts(folds.count);
  for (size_t row = 0; row < folds.of_row.size(); ++row) counts.at(folds.of_row[row]) += passes(row) ? 1 : 0;
  return std::ranges::max(counts) - std::ranges::min(counts);
}

int64_t size_spread(const Folds& folds) {
  return spread(folds, [](size_t) { return true; });
}

int64_t positive_spread(const Folds& folds, const Targets& targets, size_t output) {
  return spread(folds, [&](size_t row) { return targets.at(row, output) >= 0.5; });
}

bool keeps_whole(const Folds& folds, const Groups& groups) {
  for (size_t group = 0; group < groups.count(); ++group) {
    const auto rows = groups.rows_of(group);
    if (std::ranges::any_of(rows, [&](uint32_t row) { return folds.of_row[row] != folds.of_row[rows[0]]; }))
      return false;
  }
  return true;
}

// Each label is positive with its own probability, and the rare ones occur together with the first.
Targets random_labels(size_t rows, const std::vector<double>& rates, double missing = 0) {
  const Key key = stream_key(rows, "labels");
  Names cells;
  uint64_t draws = 0;
  for (size_t row = 0; row < rows; ++row) {
    const double severity = uniform(key, draws++);
    for (const double rate : rates) {
      const bool positive = severity < rates[0] && uniform(key, draws++) < rate / rates[0];
      cells.emplace_back(uniform(key, draws++) < missing ? "" : positive ? "1" : "0");
    }
  }
  return targets_of(cells, rates.size());
}

// Makes many small groups and a few large ones.
Groups random_groups(size_t rows, double count) {
  Names cells(rows);
  for (size_t row = 0; row < rows; ++row)
    cells[row] = std::to_string(static_cast<int>(count * std::pow(uniform(stream_key(0, "groups"), row), 2)));
  return Groups(list_with(cells));
}

TEST(Folds, EachGetsItsShareOfEachClass) {
  Names cells(71, "a");
  cells.resize(93, "b");
  cells.resize(101, "c");
  const Targets targets = targets_of(cells);
  for (uint64_t seed = 0; seed < 5; ++seed) {
    const Folds folds = stratified_folds(targets, 5, seed);
    EXPECT_LE(size_spread(folds), 1);
    for (size_t output = 0; output < 3; ++output) EXPECT_LE(positive_spread(folds, targets, output), 1);
    EXPECT_EQ(folds.of_row, stratified_folds(targets, 5, seed).of_row);
    EXPECT_NE(folds.of_row, stratified_folds(targets, 5, seed + 1).of_row);
  }
}

TEST(Folds, SoftTargetsCountAsTheirClass) {
  Names binary;
  Names shares;
  for (int row = 0; row < 60; ++row) {
    binary.emplace_back(row < 6 ? "0.5" : "0.45");
    shares.insert(shares.end(), {row < 6 ? "0.4" : "0.7", row < 6 ? "0.6" : "0.3"});
  }
  for (const Targets& targets : {targets_of(binary, 1, TaskKind::binary), targets_of(shares, 2, TaskKind::multiclass),
                                 targets_of(shares, 2, TaskKind::multilabel)}) {
    EXPECT_EQ(spread(stratified_folds(targets, 6, 0), [](size_t row) { return row < 6; }), 0);
  }
}

TEST(Folds, ARegressionIsBinnedByTheFirstTargetThatEachRowHas) {
  Names cells;
  for (int row = 0; row < 100; ++row)
    cells.insert(cells.end(), {row < 50 ? std::to_string(row) : "", std::to_string(row)});
  cells.resize(210);
  const Folds folds = stratified_folds(targets_of(cells, 2), 5, 0);
  for (size_t bin = 0; bin < 21; ++bin) EXPECT_EQ(spread(folds, [&](size_t row) { return row / 5 == bin; }), 0);
}

TEST(Folds, EveryLabelIsSpreadEvenly) {
  for (const double missing : {0.0, 0.3}) {
    const Targets targets = random_labels(2003, {0.4, 0.2, 0.1, 0.03, 0.01}, missing);
    const Folds folds = stratified_folds(targets, 5, 0);
    EXPECT_LE(size_spread(folds), 1);
    for (size_t label = 0; label < 5; ++label) EXPECT_LE(positive_spread(folds, targets, label), 1);
    EXPECT_NE(folds.of_row, stratified_folds(targets, 5, 1).of_row);
  }
}

TEST(Folds, ThereMayBeOneForEachRowOrGroupAndNoMore) {
  const Targets targets = random_labels(200, {0.5, 0.2});
  EXPECT_EQ(size_spread(stratified_folds(targets, 200, 0)), 0);
  EXPECT_TRUE(refused([&] { stratified_folds(targets, 201, 0); }, "201 is more than the 200 rows"));
  const Groups groups = random_groups(200, 60);
  const auto count = static_cast<int32_t>(groups.count());
  const Folds folds = grouped_folds(targets, groups, count, 0);
  for (int32_t fold = 0; fold < count; ++fold) EXPECT_FALSE(folds.split(fold).valid.empty());
  EXPECT_TRUE(refused([&] { grouped_folds(targets, groups, count + 1, 0); }, "groups of --group"));
}

TEST(Groups, StayWholeInFoldsThatAreEvenAndStratified) {
  for (const Targets& targets : {random_labels(3000, {0.1}), random_labels(3000, {0.4, 0.1, 0.01}, 0.1)}) {
    const Groups groups = random_groups(3000, 600);
    for (uint64_t seed = 0; seed < 3; ++seed) {
      const Folds folds = grouped_folds(targets, groups, 5, seed);
      EXPECT_TRUE(keeps_whole(folds, groups));
      EXPECT_LE(size_spread(folds), 6);
      for (size_t label = 0; label < targets.outputs(); ++label) EXPECT_LE(positive_spread(folds, targets, label), 5);
      EXPECT_NE(folds.of_row, grouped_folds(targets, groups, 5, seed + 1).of_row);
    }
  }
}

TEST(Groups, OfOneClassEachAreSharedOutByClass) {
  Names labels;
  Names cells;
  for (int group = 0; group < 40; ++group) {
    labels.resize(labels.size() + 8 + group % 3, "class " + std::to_string(group / 4));
    cells.resize(labels.size(), std::to_string(group));
  }
  const Targets targets = targets_of(labels);
  const Folds folds = grouped_folds(targets, Groups(list_with(cells)), 4, 0);
  for (size_t output = 0; output < 10; ++output) EXPECT_LE(positive_spread(folds, targets, output), 2);
}

TEST(Groups, StayWholeInTheValidationSplit) {
  const Targets targets = random_labels(3000, {0.1});
  const Groups groups = random_groups(3000, 600);
  const Folds folds = grouped_split(targets, groups, 0.2, 0);
  EXPECT_TRUE(keeps_whole(folds, groups));
  const auto positives = [&](const std::vector<uint32_t>& rows) {
    return static_cast<double>(std::ranges::count(rows, 1, [&](uint32_t row) { return targets.at(row, 0); }));
  };
  EXPECT_NEAR(static_cast<double>(folds.split(0).valid.size()), 600, 3);
  EXPECT_NEAR(positives(folds.split(0).valid), 0.2 * positives(all_rows(3000)), 2);
}

TEST(Groups, EachSideOfASplitGetsOne) {
  const Targets targets = targets_of({"0", "1", "0", "1"});
  for (const double fraction : {0.01, 0.99})
    EXPECT_EQ(grouped_split(targets, Groups(list_with({"a", "a ", "b", "b"})), fraction, 0).split(0).valid.size(), 2);
  EXPECT_TRUE(refused([&] { grouped_split(targets, Groups(list_with(Names(4, "a"))), 0.5, 0); }, "one group"));
}

template <class Read>
auto read_column(Read read, const Names& cells) {
  return read(ColumnCells{"c", list_with(cells), *spool_of(cells)});
}

TEST(FoldColumn, TakesWholeNumbersHoweverWritten) {
  const Folds folds = read_column(read_folds, {"1.0", " 0", "-1", "2e0", "-1.0"});
  EXPECT_EQ(folds.count, 3);
  EXPECT_EQ(folds.of_row, (std::vector<int32_t>{1, 0, -1, 2, -1}));
}

TEST(FoldColumn, IsNeverRenumbered) {
  EXPECT_TRUE(refused([] { read_column(read_folds, {"1", "2"}); }, "subtract 1"));
  EXPECT_TRUE(refused([] { read_column(read_folds, {"0", "2"}); }, "no row is in fold 1"));
  EXPECT_TRUE(refused([] { read_column(read_folds, {"-1", "-1"}); }, "none is held out"));
}

TEST(ColumnCells, ABadCellIsNamed) {
  constexpr std::string_view kPlace = "t.csv, line 3, column \"c\"";
  for (const char* cell : {"", "a", "0.5", "-2", "1e30"})
    EXPECT_TRUE(refused([&] { read_column(read_folds, {"0", cell}); }, kPlace));
  for (const char* cell : {"", "nan", "inf", "-1", "1e300"})
    EXPECT_TRUE(refused([&] { read_column(read_weights, {"1", cell}); }, kPlace));
  EXPECT_TRUE(refused([] { read_column(read_groups, {"a", " "}); }, kPlace));
  EXPECT_TRUE(refused([] { read_column(read_weights, {"0", "0.0"}); }, "every weight is 0"));
}

}  // namespace
}  // namespace tightfit
