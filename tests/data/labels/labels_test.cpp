#include <string>
#include <vector>

#include "data/labels/targets.h"
#include "data/labels/task_inference.h"
#include "helpers.h"
#include "label_fixtures.h"

namespace tightfit {
namespace {

using Names = std::vector<std::string>;

InferredTask infer(const Names& cells, size_t width = 1) { return infer_task(*spool_of(cells, width), {}); }

std::vector<float> flat(const Targets& targets) {
  std::vector<float> values;
  for (size_t row = 0; row < targets.rows(); ++row) {
    for (size_t output = 0; output < targets.outputs(); ++output) values.push_back(targets.at(row, output));
  }
  return values;
}

testing::AssertionResult labels_refused(const Names& cells, std::string_view message, std::optional<TaskKind> task = {},
                                        size_t width = 1) {
  return refused([&] { targets_of(cells, width, task); }, message);
}

TEST(Labels, TheTaskFollowsTheValues) {
  EXPECT_EQ(infer({"0", "1"}).scheme.task, TaskKind::binary);
  EXPECT_EQ(infer({"spam", "ham"}).scheme.task, TaskKind::binary);
  EXPECT_EQ(infer({"a", "b", "c"}).scheme.task, TaskKind::multiclass);
  EXPECT_EQ(infer({"0", "1", "2"}).scheme.task, TaskKind::multiclass);
  EXPECT_EQ(infer({"1.0", "2.0", "5.0", "3.0"}).scheme.task, TaskKind::multiclass);
  EXPECT_EQ(infer({"0", "1", "1", "1"}, 2).scheme.task, TaskKind::multilabel);
  EXPECT_EQ(infer({"True", "False", "true", "TRUE"}, 2).scheme.task, TaskKind::multilabel);
  EXPECT_EQ(infer({"0", "1.5"}).scheme.task, TaskKind::regression);
  EXPECT_EQ(infer({"-1", "0", "1"}).scheme.task, TaskKind::regression);
  EXPECT_EQ(infer({"0", "17", "120"}).scheme.task, TaskKind::regression);
  EXPECT_EQ(infer({"0", "1", "2", "1"}, 2).scheme.task, TaskKind::regression);
}

TEST(Labels, NumberedClassesEndAt200) {
  Names cells;
  for (int i = 0; i <= 200; ++i) cells.push_back(std::to_string(i));
  EXPECT_EQ(infer(cells).scheme.classes, cells);
  cells.emplace_back("201");
  EXPECT_EQ(infer(cells).scheme.task, TaskKind::regression);
}

TEST(Labels, TheSpellingsOfAWholeNumberAreOneClass) {
  EXPECT_EQ(flat(targets_of({"0.0", "1.0", "1e0", "-0", "+1"})), (std::vector<float>{0, 1, 1, 0, 1}));
  EXPECT_EQ(infer({"2.0", "1", "3e0", "2"}).scheme.classes, (Names{"1", "2.0", "3e0"}));
}

TEST(Labels, TheOtherReadingIsMentioned) {
  EXPECT_NE(infer({"1", "2", "3"}).note.find("--task regression"), std::string::npos);
  EXPECT_NE(infer({"-1", "0", "1"}).note.find("--task multiclass"), std::string::npos);
  EXPECT_NE(infer({"0", "1", "1", "0"}, 2).note.find("--task multiclass"), std::string::npos);

  EXPECT_NE(infer({"a", "a", "b", "b", "bb"}).note.find("misspelling: \"bb\"."), std::string::npos);
  EXPECT_EQ(infer({"0", "1", "1", "1"}, 2).note, "");
}

TEST(Labels, ThePositiveClassCanBeChosen) {
  EXPECT_EQ(flat(targets_of({"spam", "ham"})), (std::vector<float>{1, 0}));
  EXPECT_EQ(flat(targets_of({"spam", "ham"}, 1, {}, "ham")), (std::vector<float>{0, 1}));
  EXPECT_EQ(flat(targets_of({"1", "0"}, 1, {}, "0.0")), (std::vector<float>{0, 1}));
  EXPECT_EQ(flat(targets_of({"10", "9"}, 1, TaskKind::binary)), (std::vector<float>{1, 0}));
  EXPECT_TRUE(refused([] { targets_of({"spam", "ham"}, 1, {}, "eggs"); }, "\"eggs\" is not a class"));
}

TEST(Labels, FractionsNeedATask) {
  EXPECT_TRUE(labels_refused({"0.25", "1"}, "--task binary for soft targets, or --task regression"));
  EXPECT_TRUE(labels_refused({"0.25", "1"}, "--task multilabel", {}, 2));
  EXPECT_EQ(flat(targets_of({"0.25", "1"}, 1, TaskKind::binary)), (std::vector<float>{0.25, 1}));
  EXPECT_EQ(flat(targets_of({"0.25", "0.75"}, 2, TaskKind::multiclass)), (std::vector<float>{0.25, 0.75}));
  EXPECT_TRUE(labels_refused({"0.25", "0.25"}, "add up to 0.5", TaskKind::multiclass, 2));
}

TEST(Labels, MulticlassOnTwoClassesGivesTwoLogits) {
  EXPECT_EQ(flat(targets_of({"1", "0"}, 1, TaskKind::multiclass)), (std::vector<float>{0, 1, 1, 0}));
}

TEST(Labels, ABadCellIsNamed) {
  EXPECT_TRUE(labels_refused({"0", "1", "yes"}, "t.csv, line 4, column \"y0\": \"yes\" is not a number"));
  EXPECT_TRUE(labels_refused({"1.5", "nan", "2"}, "line 3, column \"y0\": \"nan\" is not a number"));
  EXPECT_TRUE(labels_refused({"a", "7", "b"}, "line 3, column \"y0\": \"7\" is a number"));
  EXPECT_TRUE(labels_refused({"0", "1", ""}, "line 4, column \"y0\": the label is empty"));
  EXPECT_TRUE(labels_refused({"0", "1", "x", "1"}, "line 3, column \"y0\": \"x\" is not a number", {}, 2));
  EXPECT_TRUE(labels_refused({"0.5", "54.7"}, "line 3, column \"y0\": \"54.7\" is outside 0 to 1", TaskKind::binary));
  EXPECT_TRUE(labels_refused({"a", "b", "c"}, "line 4, column \"y0\": \"c\" is a third class", TaskKind::binary));
  EXPECT_TRUE(labels_refused({"1e300", "2", "2.5"}, "too large"));
}

TEST(Labels, DoubtfulNamesAreClassesOnlyOnRequest) {
  for (const Names& cells :
       {Names{"0,5", "1,5", "2,25"}, Names{"[a, b]", "[c]"}, Names{"yes", "no", "Yes"}, Names{"a", "b", "NA"}}) {
    EXPECT_TRUE(labels_refused(cells, "--task multiclass"));
    EXPECT_EQ(targets_of(cells, 1, TaskKind::multiclass).outputs(), cells.size());
  }
}

TEST(Labels, OneValueIsRefused) {
  EXPECT_TRUE(labels_refused({"1", "1.0"}, "nothing to learn"));
  EXPECT_TRUE(labels_refused({"a", "a"}, "nothing to learn"));
}

TEST(Labels, AnotherTableKeepsTheTrainingClasses) {
  Targets targets(infer({"a", "b", "c"}).scheme);
  targets.append(cells_of({"c"}));
  EXPECT_EQ(flat(targets), (std::vector<float>{0, 0, 1}));
  EXPECT_TRUE(refused([&] { targets.append(cells_of({"d"})); }, "\"d\" is not one of"));
}

}  // namespace
}  // namespace tightfit
