#include <cmath>

#include "helpers.h"
#include "label_fixtures.h"

namespace tightfit {
namespace {

TEST(MissingLabels, AreWrittenAsPandasNumPyAndRDo) {
  for (const char* word : {"", "NA", "nan", "NaN", "<NA>", "None", "NULL", "#N/A"}) {
    const Targets targets = targets_of({"0", word, "1.0", "1"}, 2);
    EXPECT_EQ(targets.scheme().task, TaskKind::multilabel);
    EXPECT_TRUE(std::isnan(targets.at(0, 1)));
    EXPECT_EQ(targets.missing_labels(), 1);
  }
}

TEST(MissingLabels, ARowThatHasNoneIsKeptAndCounted) {
  const Targets targets = targets_of({"2.5", "", "", "", "7", "1"}, 2);
  EXPECT_EQ(targets.scheme().task, TaskKind::regression);
  ASSERT_EQ(targets.rows(), 3);
  EXPECT_TRUE(targets.has_a_label(0));
  EXPECT_FALSE(targets.has_a_label(1));
  EXPECT_EQ(
      targets.note_on_missing("t.csv"),
      "t.csv: the loss and the metrics leave out 3 missing labels of 6, with 2 in \"y1\". All are missing in 1 row.");
}

TEST(MissingLabels, AreRefusedWhereNothingCanStandWithoutThem) {
  EXPECT_TRUE(
      refused([] { targets_of({"1.5", ""}, 1, TaskKind::regression); }, "line 3, column \"y0\": the label is empty"));
  EXPECT_TRUE(refused([] { targets_of({"0", "", "1", "NA"}, 2); }, "column \"y1\": every label is missing"));
  EXPECT_TRUE(refused([] { targets_of({"0", "1", "1", ""}, 2, TaskKind::multiclass); },
                      "line 3, column \"y1\": the label is missing"));
}

}  // namespace
}  // namespace tightfit
