// A task whose rows have different numbers of outputs, as a tagger's do, through the parts that all tasks share.
#include <gtest/gtest.h>

#include <numeric>

#include "helpers.h"
#include "metrics/blend.h"
#include "tasks/task.h"

namespace tightfit {
namespace {

// It has two logits for each token, and counts the tokens of the rows that it scores.
class PerTokenTask final : public Task {
 public:
  std::string_view name() const override { return "tokens"; }
  std::string description() const override { return "tags"; }
  TaskHead head() const override { return {.outputs = 2, .scored = Scored::tokens}; }

 private:
  Metrics metrics(const ScoredRows& set) const override {
    double first_logits = 0;
    double logits = 0;
    for (size_t row = 0; row < set.height(); ++row) {
      first_logits += set.logit(row, 0);
      logits += static_cast<double>(set.logits(row).size());
    }
    return {{"first", first_logits}, {"tokens", logits / 2}};
  }
};

TEST(RaggedOutputs, RowsKeepTheirValuesWhenOneHasAnotherLength) {
  const std::vector<std::vector<float>> rows = {{1, 2}, {3, 4}, {5}, {}, {6, 7, 8}, {9, 10}};
  Outputs outputs;
  for (const std::vector<float>& row : rows) outputs.append(row);
  Outputs twice = outputs;
  twice.append(outputs);
  ASSERT_EQ(twice.rows(), 12);
  EXPECT_EQ(twice.starts.total(), 20);
  for (size_t row = 0; row < twice.rows(); ++row) EXPECT_TRUE(std::ranges::equal(twice.row(row), rows[row % 6])) << row;
}

TEST(RaggedOutputs, HaveTheSameMeanOnDiskAsInMemory) {
  Blend in_memory(OutputActivation::softmax, 2);
  Blend on_disk(OutputActivation::softmax, 2);
  for (const float shift : {0.0F, 1.5F, -3.0F}) {
    Outputs held;
    Outputs stored = Outputs::on_disk();
    for (const std::vector<float>& row : {std::vector{1.0F, shift}, {}, {shift, 2, 0.5F, -shift}}) held.append(row);
    stored.append(held);
    EXPECT_TRUE(stored.values.empty());
    in_memory.add(held);
    on_disk.add(stored);
  }
  const Outputs expected = in_memory.take();
  const Outputs mean = on_disk.take();

  ASSERT_EQ(mean.rows(), 3);
  for (size_t row = 0; row < 3; ++row) EXPECT_TRUE(std::ranges::equal(mean.row(row), expected.row(row))) << row;
}

TEST(RaggedOutputs, AreBlendedAndScoredByCategory) {
  Dataset table{TokenStore(10)};
  for (const size_t words : {1, 3, 9, 2})
    table.words.append({.tagged = {"", std::vector<TextRange>(words)}, .places = std::vector<int32_t>(words)});
  const std::vector<uint32_t> rows = {0, 1, 3};
  const PerTokenTask task;
  Outputs one{task.starts_of(table, rows)};
  std::iota(one.values.begin(), one.values.end(), 0.0F);
  Blend blend(task.activation(), task.width());
  blend.add(one);
  blend.add({one.starts});
  const Outputs mean = blend.take();

  StringList cells;
  for (const char* value : {"a", "b", "b", "a"}) cells.push_back(value);
  Categories categories("t.csv");
  categories.append(cells);
  EXPECT_EQ(task.score_by({table.targets, rows, mean}, categories),
            (MetricsByValue{{"a", {{"first", 4}, {"tokens", 3}}}, {"b", {{"first", 1}, {"tokens", 3}}}}));
}

}  // namespace
}  // namespace tightfit
