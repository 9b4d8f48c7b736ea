#include "tuning/threshold_charts.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <cmath>
#include <ranges>
#include "charts/chart.h"
#include "charts/html.h"
#include "data/splits/split.h"
#include "tuning/decision_tuning.h"
#include "tuning/thresholds.h"

namespace tightfit {
namespace {

constexpr size_t kMostChartedLabels = 12;
constexpr size_t kChartedThresholds = 99;

std::string threshold_card(const ScoredRows& set, const std::string& metric, size_t output, double chosen) {
  std::vector<double> thresholds(kChartedThresholds);
  for (size_t i = 0; i < thresholds.size(); ++i) thresholds[i] = static_cast<double>(i + 1) / (kChartedThresholds + 1);
  const auto own = std::ranges::lower_bound(thresholds, chosen) - thresholds.begin();
  thresholds.insert(thresholds.begin() + own, chosen);
  const std::vector<double> scores = scores_at(set, metric, output, thresholds);
  if (std::ranges::any_of(scores, [](double score) { return !std::isfinite(score); })) return "";
  // Each label of several is drawn by its own F1.
  const bool has_several = Decisions(set.scheme()).outputs() > 1;
  Axis values{escaped(has_several && metric.starts_with("f1") ? "f1" : metric), 0, 0};
  std::vector<Point> curve;
  for (size_t i = 0; i < scores.size(); ++i) {
    values.include(scores[i]);
    curve.push_back({thresholds[i], scores[i]});
  }
  Chart chart({"threshold", 0, 1}, values, Chart::Shape::square);
  chart.add_line(curve, "c0");
  chart.add_ring(curve[own], "c1");
  const std::string name = escaped(set.scheme().columns[output]);
  return card(name, "threshold " + shown_number(chosen), chart.svg(values.title + " against the threshold of " + name));
}

std::string cut_point_table(const DecisionResult& result) {
  HtmlTable table({{"label", "name"}, {"grades", "value"}, {"cut points between them", "value"}});
  for (const auto& [name, points] : result.cut_points | std::views::take(kMostChartedLabels))
    table.add_row(std::vector{escaped(name), fmt::format("{}", fmt::join(result.grades.at(name), ", ")),
                              fmt::format("{:.3g}", fmt::join(points, ", "))});
  return result.cut_points.empty() ? "" : table.html();
}

}  // namespace

std::string decision_charts(const ScoredRows& set, const DecisionResult& result) {
  const std::string lead = remark(
      fmt::format("The {}. The score is {:.4f} without tuning, and {:.4f} with it, on rows that it was not fitted to.",
                  tuning_in_words(result, set.scheme()), result.plain, result.tuned));
  const Decisions reader(set.scheme());
  if (!reader.has_thresholds()) return lead + cut_point_table(result);
  std::vector<uint32_t> places = all_rows(set.rows.size());
  std::erase_if(places, [&](uint32_t place) { return !set.targets.is_scored(set.rows[place]); });
  const std::shared_ptr<const Decisions> tuned = Decisions::of(result, set.scheme());
  const size_t shown = std::min(reader.outputs(), kMostChartedLabels);
  std::string cards;
  for (size_t output = 0; output < shown; ++output)
    cards += threshold_card({set.targets, set.rows, set.outputs, places}, result.metric, output,
                            tuned ? tuned->cuts(output).points[0] : 0.5);
  return lead + element("div", cards, "cards") + remark_on_rest(shown, reader.outputs(), "labels") +
         remark("A curve's peak is higher than new rows will score, since the same rows chose it.");
}

}  // namespace tightfit
