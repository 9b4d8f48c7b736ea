#include "report/result_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "base/sizes.h"
#include "base/wording.h"
#include "charts/html.h"
#include "data/labels/label_scheme.h"
#include "data/labels/label_transform.h"
#include "metrics/entities.h"
#include "metrics/metrics.h"
#include "report/history_charts.h"
#include "report/shared_paths.h"
#include "tightfit/results.h"
#include "train/job/training_job.h"

namespace tightfit {
namespace {

constexpr size_t kMostMetrics = 14;
constexpr size_t kMostRows = 100;
constexpr size_t kMostWarnings = 40;
constexpr size_t kWarningBytes = 1000;

// The metric that chooses the weights comes first.
class MetricNames {
 public:
  explicit MetricNames(const TrainingJob& job) : chosen_(job.settings.selection.metric) {}

  void add(const Metrics& metrics) {
    for (const auto& [name, value] : metrics) {
      if (std::ranges::find(names_, name) != names_.end()) continue;
      names_.insert(name == chosen_ ? names_.begin() : names_.end(), name);
    }
    names_.resize(std::min(names_.size(), kMostMetrics));
  }
  const std::vector<std::string>& all() const { return names_; }

 private:
  std::string chosen_;
  std::vector<std::string> names_;
};

double value_of(const Metrics& metrics, const std::string& name) {
  const auto found = metrics.find(name);
  return found == metrics.end() ? NAN : found->second;
}

// On two lines where one would make the column too wide.
std::string heading_of(std::string_view metric) {
  if (!metric.starts_with(kTransformed)) return escaped(metric);
  return element("div", kTransformed) + escaped(metric.substr(kTransformed.size()));
}

// A row for each of the first entries, which are pairs of a name and its metrics.
template <class Entries>
std::string table_of(std::string_view title, std::span<const std::string> names, const Entries& entries,
                     std::string_view noun) {
  std::vector<HtmlTable::Column> columns = {{escaped(title), "name"}};
  for (const std::string& name : names) columns.push_back({heading_of(name)});
  HtmlTable table(std::move(columns));
  for (const auto& [name, metrics] : entries | std::views::take(kMostRows)) {
    std::vector<std::string> cells = {escaped(name)};
    for (const std::string& metric : names) cells.push_back(shown_number(value_of(metrics, metric)));
    table.add_row(cells);
  }
  return table.html() + remark_on_rest(kMostRows, entries.size(), noun);
}

// The same with all their metrics.
template <class Entries>
std::string metrics_table(const TrainingJob& job, std::string_view title, const Entries& entries) {
  MetricNames names(job);
  for (const auto& [name, metrics] : entries | std::views::take(kMostRows)) names.add(metrics);
  return table_of(title, names.all(), entries, "values");
}

std::string standing_of(const FoldResult& fold, bool cross_validates) {
  std::string marks;
  if (!fold.finished) marks += element("span", "unfinished", "badge warn");
  if (fold.collapsed) marks += element("span", "collapsed", "badge bad");
  if (cross_validates && !fold.blended) marks += element("span", "left out of the mean", "badge warn");
  return marks.empty() ? element("span", "finished", "badge good") : marks;
}

// How much the folds differ, which tells whether a gain is more than noise.
std::string spread_of(std::span<const FoldResult> folds, const std::string& metric) {
  std::vector<double> values;
  for (const FoldResult& fold : folds) {
    if (fold.blended && fold.metrics.contains(metric)) values.push_back(fold.metrics.at(metric));
  }
  if (values.size() < 2) return "";
  const auto count = static_cast<double>(values.size());
  double mean = 0;
  double squares = 0;
  for (const double value : values) mean += value / count;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return remark(fmt::format("Over the {} folds in the mean, {} is <b>{} ± {}</b> (standard deviation).", values.size(),
                            escaped(metric), shown_number(mean), shown_number(std::sqrt(squares / (count - 1)))));
}

}  // namespace

std::string held_out_name(const TrainingJob& job) { return job.data.cross_validates ? "Out-of-fold" : "Validation"; }

std::string headline_metrics(const RunFindings& findings) {
  const TrainResult& result = findings.result;
  MetricNames names(findings.job);
  names.add(result.metrics);
  std::string tiles;
  for (const std::string& name : names.all()) {
    tiles += element("div", element("span", escaped(name)) + element("b", shown_number(result.metrics.at(name))),
                     name == findings.job.settings.selection.metric ? "tile chosen" : "tile");
  }
  std::string html = tiles.empty() ? remark(
                                         "No validation rows were scored, so nothing shows how well the model does "
                                         "on rows that it has not seen.")
                                   : element("div", tiles, "tiles");
  if (const LabelTransform transform = findings.job.data.labels().transform;
      transform != LabelTransform::none && !tiles.empty()) {
    html += remark(fmt::format(
        "The loss and the transformed metrics are of the labels' {}. The others are in the labels' own unit.",
        name_of(transform)));
  }
  if (!result.baseline_metrics.empty()) {
    const std::vector<std::pair<std::string, Metrics>> rivals = {
        {"this model", result.metrics},
        {"linear baseline on n-grams", result.baseline_metrics},
        {"best constant", result.constant_metrics}};
    html += metrics_table(findings.job, "on the same rows", rivals);
  }
  std::vector<std::pair<std::string, Metrics>> others;
  if (!result.valid_metrics.empty()) others.emplace_back("--valid", result.valid_metrics);
  if (!result.test_metrics.empty()) others.emplace_back("--test", result.test_metrics);
  if (others.empty()) return html;
  return html + metrics_table(findings.job, findings.job.data.cross_validates ? "mean of the folds on" : "on", others);
}

std::string warning_list(const TrainResult& result) {
  std::string items;
  for (const std::string& warning : result.warnings | std::views::take(kMostWarnings)) {
    items += element("li", escaped_lines(without_absolute_paths(warning), kWarningBytes));
  }
  if (items.empty()) return "";
  return element("ul", items, "warnings") + remark_on_rest(kMostWarnings, result.warnings.size(), "warnings");
}

std::string fold_table(const RunFindings& findings) {
  const std::vector<FoldResult>& folds = findings.result.folds;
  if (folds.empty()) return "";
  const bool cross_validates = findings.job.data.cross_validates;
  const std::string& metric = findings.job.settings.selection.metric;

  struct Score {
    std::string prefix;
    Metrics FoldResult::* metrics;
    std::string name;
  };
  std::vector<Score> scores = {{"", &FoldResult::metrics, metric}};
  if (metric != "loss") scores.push_back({"", &FoldResult::metrics, "loss"});
  scores.insert(scores.end(),
                {{"valid ", &FoldResult::valid_metrics, metric}, {"test ", &FoldResult::test_metrics, metric}});
  std::erase_if(scores, [&](const Score& score) {
    return std::ranges::none_of(folds,
                                [&](const FoldResult& fold) { return (fold.*score.metrics).contains(score.name); });
  });

  std::vector<HtmlTable::Column> columns;
  if (cross_validates) columns.push_back({"fold", "value"});
  columns.push_back({"state", "value"});
  for (const Score& score : scores) columns.push_back({score.prefix + escaped(score.name)});
  columns.insert(columns.end(), {{"kept step"}, {"steps"}, {"skipped steps"}, {"training time"}, {"peak memory"}});
  HtmlTable table(std::move(columns));
  for (const FoldResult& fold : folds | std::views::take(kMostRows)) {
    std::vector<std::string> cells;
    if (cross_validates) cells.push_back(fold_label(fold.fold));
    cells.push_back(standing_of(fold, cross_validates));
    for (const Score& score : scores) cells.push_back(shown_number(value_of(fold.*score.metrics, score.name)));
    cells.insert(cells.end(), {with_commas(fold.kept_step), with_commas(fold.steps), with_commas(fold.skipped_steps),
                               format_duration(fold.train_seconds), format_bytes(fold.peak_host_bytes)});
    table.add_row(cells);
  }
  return table.html() + remark_on_rest(kMostRows, folds.size(), "folds") + spread_of(folds, metric);
}

std::string tables_by_value(const RunFindings& findings) {
  std::string html;
  const auto add = [&](std::string_view title, const MetricsByValue& values) {
    if (values.empty()) return;
    html += element("h3", title) + metrics_table(findings.job, findings.job.settings.data.tables.columns.by, values);
  };
  add(held_out_name(findings.job), findings.result.metrics_by);
  add("--valid", findings.result.valid_metrics_by);
  add("--test", findings.result.test_metrics_by);
  return html;
}

std::string tables_by_target(const RunFindings& findings) {
  const LabelScheme& labels = findings.job.data.labels();
  std::string html;
  const auto add = [&](std::string_view title, const MetricsByValue& by_target) {
    std::vector<std::pair<std::string, Metrics>> in_order;
    for (const std::string& name : labels.columns) {
      if (const auto found = by_target.find(name); found != by_target.end()) in_order.emplace_back(*found);
    }
    if (labels.tags_words() && !by_target.empty()) {
      std::vector<std::string> names = {"precision", "recall", "f1", "support"};
      if (labels.f_beta > 0 && labels.f_beta != 1) names.insert(names.end() - 1, name_of_f_score(labels.f_beta));
      html += element("h3", title) +
              table_of("type", names, std::vector<std::pair<std::string, Metrics>>(by_target.begin(), by_target.end()),
                       "types");
      return;
    }
    if (in_order.empty()) return;
    html += element("h3", title) + table_of("target", main_regression_metrics(labels.transform), in_order, "targets");
  };
  add(held_out_name(findings.job), findings.result.metrics_by_target);
  add("--valid", findings.result.valid_metrics_by_target);
  add("--test", findings.result.test_metrics_by_target);
  return html;
}

}  // namespace tightfit
