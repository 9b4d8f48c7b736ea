// Describes the end of a run as the command prints it: the metrics, the headline, the files and the next command.

#include <fmt/ranges.h>

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "base/figures.h"
#include "base/standard_error.h"
#include "base/wording.h"
#include "console/metric_tables.h"
#include "console/wrapping.h"
#include "tightfit/messages.h"
#include "tightfit/results.h"

namespace tightfit {
namespace {

std::string_view title_of_held_out(const RunEnding& ending) {
  return ending.cross_validates ? "out-of-fold" : "validation";
}

// The loss stands in for a metric that the rows leave undefined.
std::string headline_metric(const Metrics& metrics, const std::string& chosen) {
  return metrics.contains(chosen) ? chosen : "loss";
}

std::string score_in_words(const TrainResult& result) {
  const RunEnding& ending = result.ending;
  const bool is_held_out = result.metrics.contains("loss");
  const Metrics& metrics = is_held_out ? result.metrics : result.test_metrics;
  if (!metrics.contains("loss")) return "none, since no labelled rows were held out";
  const std::string metric = headline_metric(metrics, ending.metric);
  std::string text = fmt::format(
      "{} {} on {}", metric, format_figure(metrics.at(metric)),
      is_held_out ? counted(ending.held_out_rows, fmt::format("{} row", title_of_held_out(ending))) : "--test");
  if (const auto& tuned = result.decisions) {
    text += fmt::format(", and {} when tuned{}", format_figure(tuned->tuned), tuned->used ? "" : ", which is not used");
  }
  if (metric != ending.metric) text += fmt::format("; these rows leave {} undefined", ending.metric);
  return result.finished ? text : text + "; the run has not finished";
}

std::string baseline_in_words(const TrainResult& result) {
  const std::string metric = headline_metric(result.metrics, result.ending.metric);
  std::vector<std::string> rivals;
  for (const auto& [metrics, name] : {std::pair(&result.baseline_metrics, "a linear model of n-grams"),
                                      {&result.constant_metrics, "a constant prediction"}}) {
    if (!metrics->contains(metric)) continue;
    const auto tuned = metrics->find("tuned_" + metric);
    rivals.push_back(fmt::format(
        "{}{} for {}", format_figure(metrics->at(metric)),
        tuned == metrics->end() ? "" : fmt::format(" ({} when tuned)", format_figure(tuned->second)), name));
  }
  if (rivals.empty()) return "";
  return fmt::format("{} {}{}", metric, fmt::join(rivals, ", and "),
                     result.ending.loses_to_baseline ? "; the model loses to the baseline" : "");
}

std::string headline_lines(const TrainResult& result, std::optional<size_t> width) {
  const std::string baseline = baseline_in_words(result);
  return fact_line("score", score_in_words(result), width) +
         (baseline.empty() ? "" : fact_line("baseline", baseline, width));
}

std::string files_in_words(const RunEnding& ending) {
  if (ending.files.empty()) return ending.folder;
  const std::span others = std::span(ending.files).first(ending.files.size() - 1);
  return fmt::format("{} has {}{}{}", ending.folder, fmt::join(others, ", "), others.empty() ? "" : " and ",
                     ending.files.back());
}

}  // namespace

std::string headline_of(const TrainResult& result) { return headline_lines(result, terminal_width(standard_error())); }

std::string to_text(const TrainResult& result, const std::vector<std::string>& next_command) {
  Metrics held_out = result.metrics;
  if (result.decisions && result.decisions->used)
    held_out["tuned_" + result.decisions->metric] = result.decisions->tuned;
  const std::array sets = {
      ScoredSet{title_of_held_out(result.ending), held_out, result.metrics_by_target, result.metrics_by},
      ScoredSet{"valid", result.valid_metrics, result.valid_metrics_by_target, result.valid_metrics_by},
      ScoredSet{"test", result.test_metrics, result.test_metrics_by_target, result.test_metrics_by}};
  const std::string tables = metric_tables(sets, result.ending.metric, result.hidden_metrics);
  const std::optional<size_t> width = output_width();
  return (tables.empty() ? "" : '\n' + tables) + '\n' + headline_lines(result, width) +
         fact_line("files", files_in_words(result.ending), width) +
         (next_command.empty() ? "" : next_line(next_command, width));
}

}  // namespace tightfit
