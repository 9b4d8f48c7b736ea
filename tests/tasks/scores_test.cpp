// Cases small enough to work out by hand. The Python tests compare with scikit-learn and SciPy.

#include <cmath>
#include <string>
#include <vector>

#include "data/splits/split.h"
#include "helpers.h"
#include "label_fixtures.h"
#include "tasks/registry.h"

namespace tightfit {
namespace {

Metrics score(const Targets& targets, const std::vector<float>& logits) {
  return task_for(targets.scheme())
      ->score({targets, all_rows(targets.rows()), {{targets.rows(), targets.outputs()}, logits}});
}

TEST(Metrics, ATieBetweenClassesCountsHalf) {
  EXPECT_DOUBLE_EQ(score(targets_of({"0", "0", "1", "1"}), {-1, 2, 2, 3}).at("auc"), 0.875);
  EXPECT_DOUBLE_EQ(score(targets_of({"0", "1", "1"}), {2, 2, 2}).at("auc"), 0.5);
}

TEST(Metrics, ConfidentLogitsKeepTheirOrderAndAFiniteLoss) {
  const Metrics metrics = score(targets_of({"0", "1"}), {900, 1000});
  EXPECT_DOUBLE_EQ(metrics.at("auc"), 1);
  EXPECT_DOUBLE_EQ(metrics.at("loss"), 450);
  EXPECT_DOUBLE_EQ(score(targets_of({"a", "b"}, 1, TaskKind::multiclass), {0, 900, 0, 1000}).at("loss"), 450);
}

TEST(Metrics, TenThousandRowsOfLoss07Report07) {
  const auto logit = static_cast<float>(-std::log(std::expm1(0.7)));
  const Targets targets = targets_of(std::vector<std::string>(10'000, "1"), 1, TaskKind::binary);
  EXPECT_NEAR(score(targets, std::vector<float>(10'000, logit)).at("loss"), 0.7, 1e-8);
}

TEST(Metrics, ASoftTargetOfAHalfIsPositive) {
  const Metrics metrics = score(targets_of({"0.5", "0.49", "0.9"}, 1, TaskKind::binary), {1, -1, -2});
  EXPECT_DOUBLE_EQ(metrics.at("accuracy"), 2.0 / 3);
  EXPECT_DOUBLE_EQ(metrics.at("f1"), 2.0 / 3);
}

TEST(Metrics, AnUndefinedMetricIsLeftOut) {
  EXPECT_FALSE(score(targets_of({"1", "1"}, 1, TaskKind::binary), {1, 2}).contains("auc"));
  const Metrics constant = score(targets_of({"1.5", "2.5", "3.5"}), {0.1F, 0.1F, 0.1F});
  EXPECT_FALSE(constant.contains("pearson") || constant.contains("spearman"));
  EXPECT_TRUE(constant.contains("r2"));
}

TEST(Metrics, OnlyTheChosenRowsCount) {
  const std::vector<uint32_t> rows = {1, 3};
  const Targets targets = targets_of({"-9", "2", "9", "4"});
  const Outputs logits = {{2, 1}, {2, 6}};
  EXPECT_DOUBLE_EQ(task_for(targets.scheme())->score({targets, rows, logits}).at("mse"), 2);
}

}  // namespace
}  // namespace tightfit
