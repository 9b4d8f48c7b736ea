#include "report/result_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <ranges>
#include <utility>

#include "base/sizes.h"
#include "base/wording.h"
#include "charts/html.h"
#include "data/labels/label_scheme.h"
#include "data/labels/label_transform.h"
#include "metrics/entities.h"
#include "metrics/hidden_metrics.h"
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

// Collects the metrics that are worth showing. The run's own comes first.
class MetricNames {
 public:
  explicit MetricNames(const TrainingJob& job)
      : chosen_(job.settings.selection.metric), hidden_(job.hidden_metrics()) {}

  void add(const Metrics& metrics) {
    for (const auto& [name, value] : metrics) {
      if (std::ranges::count(names_, name) > 0 || std::ranges::count(hidden_, name) > 0) continue;
      names_.push_back(name);
    }
    std::ranges::stable_sort(names_, {}, [&](const std::string& name) {
      return name == chosen_ ? 0 : name == "tuned_" + chosen_ ? 1 : 2;
    });
    names_.resize(std::min(names_.size(), kMostMetrics));
  }
  const std::vector<std::string>& all() const { return names_; }

 private:
  std::string chosen_;
  std::vector<std::string> hidden_;
  std::vector<std::string> names_;
};

double value_of(const Metrics& metrics, const std::string& name) {
  const auto found = metrics.find(name);
  return found == metrics.end() ? NAN : found->second;
}

// Gives one format to a metric's figures in all the entries, so that they can be compared at a glance.
template <class Entries, class MetricsOf>
FigureFormat format_for(const std::string& metric, const Entries& entries, MetricsOf metrics_of) {
  std::vector<double> values;
  for (const auto& entry : entries | std::views::take(kMostRows))
    values.push_back(value_of(std::invoke(metrics_of, entry), metric));
  return FigureFormat(values);
}

// On two lines where one would make the column too wide.
std::string heading_of(std::string_view metric) {
  if (!metric.starts_with(kTransformed)) return escaped(metric);
  return element("div", kTransformed) + escaped(metric.substr(kTransformed.size()));
}

// Gives a row for each of the first entries, which are pairs of a name and its metrics.
template <class Entries>
std::string table_of(std::string_view title, std::span<const std::string> names, const Entries& entries,
                     std::string_view noun) {
  std::vector<HtmlTable::Column> columns = {{escaped(title), "name"}};
  std::vector<FigureFormat> formats;
  for (const std::string& name : names) {
    columns.push_back({heading_of(name)});
    formats.push_back(format_for(name, entries, &Entries::value_type::second));
  }
  HtmlTable table(std::move(columns));
  for (const auto& [name, metrics] : entries | std::views::take(kMostRows)) {
    std::vector<std::string> cells = {escaped(name)};
    for (size_t i = 0; i < names.size(); ++i) {
      const double value = value_of(metrics, names[i]);
      cells.push_back(names[i] == "support" ? with_commas(std::llround(value)) : shown_number(value, formats[i]));
    }
    table.add_row(cells);
  }
  return table.html() + remark_on_rest(kMostRows, entries.size(), noun);
}

// Does the same with all their metrics.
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
  if (cross_validates && !fold.blended) marks += element("span", "left out of the average", "badge warn");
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
  return remark(fmt::format("Over the {} folds in the average, {} is <b>{} ± {}</b> (standard deviation).",
                            values.size(), escaped(metric), shown_number(mean),
                            shown_number(std::sqrt(squares / (count - 1)))));
}

}  // namespace

std::string held_out_name(const TrainingJob& job) { return job.data.cross_validates ? "Out-of-fold" : "Validation"; }

std::string headline_metrics(const RunFindings& findings) {
  const TrainResult& result = findings.result;
  using Column = std::pair<std::string, Metrics>;
  const std::string others = findings.job.data.cross_validates ? "folds' average on " : "this model on ";
  std::vector<Column> sets = {{"this model", result.metrics},
                              {"linear baseline", result.baseline_metrics},
                              {"best constant", result.constant_metrics},
                              {others + "--valid", result.valid_metrics},
                              {others + "--test", result.test_metrics}};
  if (result.decisions && result.decisions->used)
    sets.front().second["tuned_" + result.decisions->metric] = result.decisions->tuned;
  std::erase_if(sets, [](const Column& set) { return set.second.empty(); });
  std::string html = result.metrics.empty() ? remark(
                                                  "No validation rows were scored, so nothing shows how well the model "
                                                  "does on rows that it has not seen.")
                                            : "";
  if (sets.empty()) return html;

  MetricNames names(findings.job);
  std::vector<HtmlTable::Column> columns = {{"metric", "name"}};
  for (const auto& [title, metrics] : sets) {
    names.add(metrics);
    columns.push_back({title});
  }
  HtmlTable table(std::move(columns));
  for (const std::string& name : names.all()) {
    const bool is_chosen = name == findings.job.settings.selection.metric;
    const auto marked = [&](const std::string& cell) { return is_chosen ? element("b", cell, "chosen") : cell; };
    const FigureFormat format = format_for(name, sets, &Column::second);
    std::vector<std::string> cells = {marked(escaped(name))};
    for (const auto& [title, metrics] : sets) cells.push_back(marked(shown_number(value_of(metrics, name), format)));
    table.add_row(cells);
  }
  html += table.html();
  if (!result.baseline_metrics.empty()) {
    html += remark(
        "The linear baseline is a linear model of the texts' n-grams, and the best constant ignores the text. Both are "
        "scored on the same rows as this model.");
  }
  if (const LabelTransform transform = findings.job.data.labels().transform; transform != LabelTransform::none) {
    html += remark(fmt::format(
        "The loss and the transformed metrics are of the labels' {}. The others are in the labels' own unit.",
        name_of(transform)));
  }
  return html;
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
  if (metric != "loss" && metric != twin_of_loss(findings.job.data.labels()))
    scores.push_back({"", &FoldResult::metrics, "loss"});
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
    for (const Score& score : scores)
      cells.push_back(
          shown_number(value_of(fold.*score.metrics, score.name), format_for(score.name, folds, score.metrics)));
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
    std::vector<std::string> names = main_regression_metrics(labels.transform);
    std::erase_if(
        names, [&](const std::string& name) { return std::ranges::count(findings.result.hidden_metrics, name) > 0; });
    html += element("h3", title) + table_of("target", names, in_order, "targets");
  };
  add(held_out_name(findings.job), findings.result.metrics_by_target);
  add("--valid", findings.result.valid_metrics_by_target);
  add("--test", findings.result.test_metrics_by_target);
  return html;
}

}  // namespace tightfit
