#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "charts/chart.h"
#include "charts/html.h"
#include "charts/target_charts.h"
#include "helpers.h"
#include "report/run_history.h"

namespace tightfit {
namespace {

TEST(Escaped, LeavesNoMarkupControlOrInvalidByte) {
  EXPECT_EQ(escaped("<a b=\"c\">&'"), "&#60;a b=&#34;c&#34;&#62;&#38;&#39;");
  EXPECT_EQ(escaped(std::string_view("a\0\n\xff\xe2\x81\xa7", 7)), "a\\x00\\n\\xff\\u2067");
}

TEST(Escaped, CutsBetweenCharacters) {
  EXPECT_EQ(escaped("aéé", 4), "aé…");
  EXPECT_EQ(escaped("aéé", 5), "aéé");
  EXPECT_EQ(escaped_lines("a<\nb\ncdef", 7), "a&#60;\nb\ncd…");
}

TEST(ThinnedCurve, KeepsMeansAndPeaksOfEqualStretches) {
  ThinnedCurve curve(4);
  for (int x = 0; x < 16; ++x) {
    curve.add({1.0 * x, x == 5 ? 8.0 : 0.0});
    curve.add({1.0 * x, NAN});
  }
  ASSERT_EQ(curve.means().size(), 4);
  EXPECT_EQ(curve.stride(), 4);
  EXPECT_EQ(curve.means()[1].x, 5.5);
  EXPECT_EQ(curve.means()[1].y, 2);
  EXPECT_EQ(curve.peaks()[1].y, 8);
}

TEST(RunHistory, LeavesPausesOutOfTheTime) {
  const ScratchFolder folder;
  std::string log;
  for (const int time : {1000, 1003, 90000, 90003, 500}) {
    log += fmt::format("{{\"step\":1,\"loss\":null,\"seconds\":2,\"host_bytes\":1,\"time\":{}}}\n", time);
  }
  write_file(folder.path() / "log.jsonl", log);
  const RunHistory history = read_history(folder.path() / "log.jsonl");
  EXPECT_EQ(history.pauses, 2);
  EXPECT_EQ(history.memory.peaks().back().x, 2 + 3 + 2 + 3 + 2);
  EXPECT_TRUE(history.folds.at(0).loss.means().empty());
}

TEST(RocCurve, CrossesTiesInOneStrokeAndRoundsSoftTargets) {
  const std::vector<Point> curve = roc_curve(std::vector{0.9, 1.0, 0.0, 0.2}, std::vector{3.0, 2.0, 2.0, 1.0});
  ASSERT_EQ(curve.size(), 4);
  EXPECT_EQ(std::pair(curve[1].x, curve[1].y), std::pair(0.0, 0.5));
  EXPECT_EQ(std::pair(curve[2].x, curve[2].y), std::pair(0.5, 1.0));
  EXPECT_TRUE(roc_curve(std::vector{1.0, 1.0}, std::vector{1.0, 2.0}).empty());
}

TEST(RocCurve, HasFewPointsForManyRows) {
  std::vector<double> targets(20000);
  std::vector<double> scores(targets.size());
  for (size_t i = 0; i < targets.size(); ++i) {
    targets[i] = i % 3 == 0 ? 1 : 0;
    scores[i] = static_cast<double>(i);
  }
  const std::vector<Point> curve = roc_curve(targets, scores);
  EXPECT_LT(curve.size(), 260);
  EXPECT_EQ(curve.back().x + curve.back().y, 2);
}

TEST(Chart, DrawsAnyRangeWithFewFiniteTicks) {
  const std::vector<std::vector<double>> cases = {
      {}, {0}, {-5}, {1e-45}, {1e38, -1e38}, {1e9, 1e9 + 1}, {NAN, INFINITY, 1}};
  for (const std::vector<double>& values : cases) {
    Axis axis;
    for (const double value : values) axis.include(value);
    Chart chart(axis, axis, Chart::Shape::square);
    chart.add_diagonal();
    chart.add_cloud(values, values, 3);
    const std::string svg = chart.svg("");
    EXPECT_EQ(svg.find("nan"), std::string::npos) << svg;
    EXPECT_EQ(svg.find("inf"), std::string::npos) << svg;
    EXPECT_LT(svg.size(), 2000);
  }
}

}  // namespace
}  // namespace tightfit
