#include "report/report_page.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/json.h"
#include "base/sizes.h"
#include "base/wording.h"
#include "charts/html.h"
#include "metrics/scored_rows.h"
#include "report/history_charts.h"
#include "report/page_style.h"
#include "report/result_tables.h"
#include "report/run_history.h"
#include "report/shared_paths.h"
#include "report/worst_rows.h"
#include "tightfit/errors.h"
#include "tightfit/results.h"
#include "train/job/training_job.h"
#include "tuning/threshold_charts.h"

namespace tightfit {
namespace {

constexpr size_t kPathBytes = 200;
// A command that is cut short is of no use, so this is only a bound.
constexpr size_t kCommandBytes = size_t{1} << 16U;

// The policy forbids scripts and every request, whatever the page should come to hold.
constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
)";

std::string name_of_model(const TrainingJob& job) {
  return escaped(without_absolute_paths(job.config.fields().text("model", "")), kPathBytes);
}

std::string state_of(const RunFindings& findings) {
  if (!findings.result.finished) return element("span", "stopped before the end", "badge warn");
  const int64_t done = std::ranges::count_if(findings.result.folds, &FoldResult::finished);
  const int64_t all = findings.job.data.folds.count;
  if (done < all) return element("span", fmt::format("{} of {} folds finished", done, all), "badge warn");
  if (std::ranges::any_of(findings.result.folds, &FoldResult::collapsed)) {
    return element("span", "finished, with collapsed predictions", "badge bad");
  }
  return element("span", "finished", "badge good");
}

std::string header_of(const RunFindings& findings) {
  const TrainingData& data = findings.job.data;
  const TrainResult& result = findings.result;
  std::string facts = fmt::format("{} of {}", counted(static_cast<int64_t>(data.train.tokens.rows()), "row"),
                                  escaped(data.train.request.path.filename().string(), kPathBytes));
  if (data.cross_validates) facts += " · " + counted(data.folds.count, "fold");
  facts += fmt::format(" · {} in {}", counted(result.steps, "step"), format_duration(result.train_seconds));
  return element("header", element("p", "tightfit training report") + element("h1", name_of_model(findings.job)) +
                               element("p", state_of(findings) + facts) +
                               element("p", escaped(data.task->description(), kPathBytes)));
}

// A damaged log or plan costs the page only the sections that come from them.
std::string history_sections(const RunFolder& out, const RunFindings& findings) {
  try {
    const RunHistory history = read_history(out.log());
    const int64_t budget = is_present(out.plan()) ? JsonFields::load(out.plan()).integer("memory", 0) : 0;
    return section("curves", "Learning curves", learning_charts(history, findings)) +
           section("memory", "Memory", memory_chart(history, findings.result, budget));
  } catch (const InputError& error) {
    return section("curves", "Learning curves",
                   remark(escaped_lines(without_absolute_paths(error.what()), 2 * kPathBytes)));
  }
}

std::string prediction_sections(const RunFindings& findings, std::chrono::system_clock::time_point read_at) {
  const ScoredRows& set = findings.held_out;
  if (set.rows.empty()) return "";
  const std::optional<DecisionResult>& decisions = findings.result.decisions;
  return section("decisions", "From scores to classes", decisions ? decision_charts(set, *decisions) : "") +
         section("targets", held_out_name(findings.job) + " predictions", findings.job.task().charts(set)) +
         section("worst", "Worst-predicted rows", worst_rows_table(set, findings.job.data, read_at));
}

}  // namespace

std::string report_page(const RunFolder& out, const RunFindings& findings,
                        std::chrono::system_clock::time_point read_at) {
  const TrainingJob& job = findings.job;
  std::string page(kHead);
  page += element("title", "tightfit: " + name_of_model(job)) + element("style", kPageStyle);
  page += "</head>\n<body><main>\n" + header_of(findings);
  page += section("metrics", held_out_name(job) + " metrics", headline_metrics(findings));
  page += section("warnings", "Warnings", warning_list(findings.result));
  page += section("folds", job.data.cross_validates ? "Folds" : "Training", fold_table(findings));
  page += section("by-target", job.task().tags_words() ? "Metrics by entity type" : "Metrics by target",
                  tables_by_target(findings));
  page += section("by", "Metrics by " + escaped(job.settings.data.tables.columns.by), tables_by_value(findings));
  page += history_sections(out, findings);
  page += prediction_sections(findings, read_at);
  page += section(
      "command", "Reproduce this run",
      element("pre", escaped_lines(without_absolute_paths(job.config.command), kCommandBytes)) +
          (job.tuning.chosen_flags.empty()
               ? ""
               : remark("The run chose " + element("code", escaped(job.tuning.chosen_flags, kCommandBytes)) + ".")));
  return page + "</main></body></html>\n";
}

}  // namespace tightfit
