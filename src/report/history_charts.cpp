#include "report/history_charts.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/sizes.h"
#include "base/wording.h"
#include "charts/chart.h"
#include "charts/html.h"
#include "metrics/metrics.h"
#include "tightfit/results.h"

namespace tightfit {
namespace {

constexpr int64_t kColours = 10;
constexpr size_t kMostMetricCharts = 14;
// A budget that is more times the use than this would press the curve flat.
constexpr double kFarthestBudget = 8;

using FoldCurves = std::map<int64_t, std::vector<Point>>;

std::string colour_of(int64_t fold) { return fmt::format("c{}", fold % kColours); }

Chart chart_of(const FoldCurves& curves, const std::map<int64_t, Point>& rings = {}) {
  Axis steps{.title = "step", .low = 0, .whole = true};
  Axis values;
  for (const auto& [fold, points] : curves) {
    for (const Point point : points) {
      steps.include(point.x);
      values.include(point.y);
    }
  }
  for (const auto& [fold, ring] : rings) {
    steps.include(ring.x);
    values.include(ring.y);
  }
  Chart chart(steps, values);
  for (const auto& [fold, points] : curves) chart.add_line(points, colour_of(fold));
  for (const auto& [fold, ring] : rings) chart.add_ring(ring, colour_of(fold));
  return chart;
}

std::string mean_of(int64_t stride, std::string_view noun) { return "means of " + counted(stride, noun); }

std::string loss_card(const RunHistory& history) {
  FoldCurves curves;
  int64_t stride = 1;
  for (const auto& [number, fold] : history.folds) {
    curves[number] = fold.loss.means();
    stride = std::max(stride, fold.loss.stride());
  }
  return card("Training loss", stride > 1 ? mean_of(stride, "step") : "",
              chart_of(curves).svg("training loss by step"));
}

std::string metric_card(const RunHistory& history, const RunFindings& findings, const std::string& name) {
  FoldCurves curves;
  int64_t stride = 1;
  for (const auto& [number, fold] : history.folds) {
    const auto found = fold.metrics.find(name);
    if (found == fold.metrics.end()) continue;
    curves[number] = found->second.means();
    stride = std::max(stride, found->second.stride());
  }
  if (curves.empty()) return "";
  std::map<int64_t, Point> kept;
  for (const FoldResult& fold : findings.result.folds) {
    if (!curves.contains(fold.fold) || !fold.metrics.contains(name) || !std::isfinite(fold.metrics.at(name))) continue;
    kept[fold.fold] = {static_cast<double>(fold.kept_step), fold.metrics.at(name)};
  }
  const std::string title = "Validation " + escaped(name);
  const char* direction = higher_is_better(name) ? "higher is better" : "lower is better";
  return card(title, stride > 1 ? mean_of(stride, "evaluation") : direction,
              chart_of(curves, kept).svg(title + " by step"));
}

// The one that chooses the weights comes first, then the loss, unless that is the same curve.
std::vector<std::string> metric_names(const RunHistory& history, const TrainingJob& job) {
  const std::string& chosen = job.settings.selection.metric;
  std::set<std::string> logged;
  for (const auto& [number, fold] : history.folds) {
    for (const auto& [name, curve] : fold.metrics) logged.insert(name);
  }
  for (const std::string& name : job.hidden_metrics()) logged.erase(name);
  std::vector<std::string> names(logged.begin(), logged.end());
  const char* second = chosen == "mse" ? "pearson" : chosen == "transformed_mse" ? "transformed_pearson" : "loss";
  std::ranges::stable_sort(names, {}, [&](const std::string& name) {
    return name == chosen ? 0 : name == second ? 1 : 2;
  });
  names.resize(std::min(names.size(), kMostMetricCharts));
  return names;
}

struct Unit {
  const char* name;
  double size;
};

Unit unit_of_time(double seconds) {
  if (seconds < 300) return {"seconds", 1};
  return seconds < 3 * 3600 ? Unit{"minutes", 60} : Unit{"hours", 3600};
}

}  // namespace

std::string fold_label(int64_t fold) { return element("span", fmt::format("fold {}", fold), "key " + colour_of(fold)); }

std::string learning_charts(const RunHistory& history, const RunFindings& findings) {
  if (history.folds.empty()) return "";
  const std::vector<std::string> names = metric_names(history, findings.job);
  std::string legend;
  if (findings.job.data.cross_validates) {
    for (const auto& [number, fold] : history.folds) legend += fold_label(number);
  }
  if (!names.empty()) legend += element("span", "the weights that were kept", "key kept");

  // The first two fill a row with the training loss. The others tell much the same, so they start folded away.
  constexpr size_t kOpenMetrics = 2;
  std::string open = loss_card(history);
  std::string folded;
  for (size_t i = 0; i < names.size(); ++i)
    (i < kOpenMetrics ? open : folded) += metric_card(history, findings, names[i]);
  std::string html = element("p", legend, "legend") + element("div", open, "cards");
  if (!folded.empty())
    html += element("details", "<summary>The other metrics</summary>" + element("div", folded, "cards"));
  if (history.has_more_folds) html += remark(fmt::format("Only {} folds are drawn.", RunHistory::kMostFolds));
  return html;
}

std::string memory_chart(const RunHistory& history, const TrainResult& result, int64_t budget) {
  std::vector<Point> points = history.memory.peaks();
  if (points.empty()) return "";
  // The first reading comes at the end of a step, which may be much of a short run.
  points.insert(points.begin(), {0, points.front().y});
  const int64_t planned = result.planned_host_bytes;
  int64_t peak = std::max(result.peak_host_bytes, static_cast<int64_t>(std::ranges::max(points, {}, &Point::y).y));
  for (const FoldResult& fold : result.folds) peak = std::max(peak, fold.peak_host_bytes);
  auto top = static_cast<double>(std::max(peak, planned));
  const bool draws_budget = budget > 0 && static_cast<double>(budget) <= kFarthestBudget * top;
  if (draws_budget) top = std::max(top, static_cast<double>(budget));

  const Unit bytes = top < 2048.0 * kMebibyte ? Unit{"MiB", kMebibyte} : Unit{"GiB", 1024.0 * kMebibyte};
  const Unit time = unit_of_time(points.back().x);
  for (Point& point : points) point = {point.x / time.size, point.y / bytes.size};
  Chart chart({time.name, 0, points.back().x}, {bytes.name, 0, top / bytes.size}, Chart::Shape::banner);
  chart.add_area(points, "c0");
  chart.add_line(points, "c0");
  const auto add_level = [&](std::string_view name, int64_t size, Chart::Side side, std::string_view style) {
    chart.add_level(static_cast<double>(size) / bytes.size, fmt::format("{} {}", name, format_bytes(size)), side,
                    style);
  };
  if (planned > 0) add_level("plan", planned, Chart::Side::left, "plain");
  if (draws_budget) add_level("budget", budget, Chart::Side::right, "limit");

  std::string figures;
  const auto add_figure = [&](std::string_view name, int64_t size, std::string_view meaning) {
    if (size > 0)
      figures += element("dt", name) + element("dd", element("b", format_bytes(size)) + element("span", meaning));
  };
  add_figure("Peak", peak, "the most memory that the process used at any time");
  add_figure("Plan", planned, "the upper bound that tightfit worked out before training");
  add_figure("Budget", budget,
             fmt::format("the limit that --memory set, or else the memory that was free at the start{}",
                         draws_budget ? "" : "; it is too high to show in the chart"));
  const std::string pauses = history.pauses > 0 ? counted(history.pauses, "long pause") + " left out" : "";
  return element(
      "div", card("Host memory after each step", pauses, chart.svg("host memory over time")) + element("dl", figures),
      "pair");
}

}  // namespace tightfit
