#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "data/splits/split.h"
#include "data/splits/step_order.h"
#include "data/tokens/token_store.h"
#include "helpers.h"
#include "label_fixtures.h"

namespace tightfit {
namespace {

using RowList = std::vector<uint32_t>;

RowList rows_of_steps(StepOrder& order, int64_t first, int64_t end) {
  RowList rows;
  for (int64_t step = first; step < end; ++step) std::ranges::copy(order.rows_of(step), std::back_inserter(rows));
  return rows;
}

TEST(TokenStore, TakesTwoBytesATokenWhenTheVocabularyAllows) {
  for (const auto& [vocabulary, bytes] : {std::pair{65'536, 2}, std::pair{65'537, 4}, std::pair{250'002, 4}}) {
    TokenStore store(vocabulary);
    store.append({{5, 6}, 2});
    store.append({{0, vocabulary - 1, 5}, 1, true});
    std::vector<int32_t> ids;
    store.read(1, ids);
    EXPECT_EQ(ids, (std::vector<int32_t>{0, vocabulary - 1, 5}));
    EXPECT_EQ(store.second_segment(1), 1);
    EXPECT_EQ(store.truncated_rows(), 1);
    EXPECT_EQ(store.token_bytes(), 5 * bytes);
    EXPECT_EQ(store.ids_used_by(RowList{1}), (std::vector<int32_t>{0, 5, vocabulary - 1}));
  }
}

TEST(StepOrder, EachEpochTakesEveryRowOnceAndEndsInAShortStep) {
  StepOrder order(all_rows(10), 4, 0);
  ASSERT_EQ(order.steps_per_epoch(), 3);
  EXPECT_EQ(order.rows_of(2).size(), 2);
  const RowList first = rows_of_steps(order, 0, 3);
  const RowList second = rows_of_steps(order, 3, 6);
  EXPECT_TRUE(std::ranges::is_permutation(first, all_rows(10)));
  EXPECT_TRUE(std::ranges::is_permutation(second, all_rows(10)));
  EXPECT_NE(first, second);
}

TEST(StepOrder, DependsOnTheSeedAlone) {
  StepOrder walked(all_rows(12), 4, 7);
  StepOrder jumped(all_rows(12), 6, 7);
  StepOrder reseeded(all_rows(12), 4, 8);
  StepOrder unshuffled(all_rows(12), 4, std::nullopt);
  rows_of_steps(walked, 0, 6);
  EXPECT_EQ(rows_of_steps(walked, 6, 9), rows_of_steps(jumped, 4, 6));
  EXPECT_NE(rows_of_steps(walked, 6, 9), rows_of_steps(reseeded, 6, 9));
  EXPECT_EQ(rows_of_steps(unshuffled, 3, 6), all_rows(12));
}

TEST(Split, HoldsOutAShareOfEachClass) {
  std::vector<std::string> cells(70, "a");
  cells.resize(90, "b");
  cells.resize(100, "c");
  cells.emplace_back("lone");
  const Targets targets = targets_of(cells);
  for (uint64_t seed = 0; seed < 10; ++seed) {
    RowSplit split = stratified_split(targets, 0.1, seed);
    std::array<int, 4> counts = {};
    for (const uint32_t row : split.valid) ++counts.at(targets.largest(row));
    EXPECT_EQ(counts, (std::array{7, 2, 1, 0}));
    EXPECT_NE(split.valid, stratified_split(targets, 0.1, seed + 1).valid);
    split.train.insert(split.train.end(), split.valid.begin(), split.valid.end());
    EXPECT_TRUE(std::ranges::is_permutation(split.train, all_rows(101)));
  }
}

TEST(Split, CoversTheRangeOfARegressionTarget) {
  std::vector<std::string> cells(100);
  for (size_t row = 0; row < cells.size(); ++row) cells[row] = std::to_string(row) + ".5";
  RowList tenths = stratified_split(targets_of(cells), 0.1, 0).valid;
  for (uint32_t& row : tenths) row /= 10;
  EXPECT_EQ(tenths, all_rows(10));
}

TEST(Split, KeepsARareLabelOnBothSides) {
  std::vector<std::string> cells;
  for (int row = 0; row < 100; ++row) cells.insert(cells.end(), {row % 2 == 0 ? "1" : "0", row < 10 ? "1" : "0"});
  const RowList valid = stratified_split(targets_of(cells, 2), 0.2, 0).valid;
  EXPECT_EQ(std::ranges::count_if(valid, [](uint32_t row) { return row < 10; }), 2);
}

TEST(Split, RefusesTooFewRows) {
  EXPECT_TRUE(refused([] { stratified_split(targets_of({"0", "1"}), 0.1, 0); }, "--valid-fraction 0"));
}

}  // namespace
}  // namespace tightfit
