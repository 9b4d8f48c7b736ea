#include <algorithm>
#include <utility>

#include "api/job_console.h"
#include "base/error.h"
#include "base/reading_budget.h"
#include "base/system.h"
#include "data/cells/class_names.h"
#include "data/files/python_files.h"
#include "data/splits/split.h"
#include "metrics/metrics.h"
#include "options/option_values.h"
#include "predict/table_pass.h"
#include "tightfit/tightfit.h"

namespace tightfit {
namespace {

struct LabelledRows {
  LabelScheme labels;
  std::unique_ptr<RowSource> source;
};

LabelledRows open_labelled_rows(const EvaluateOptions& options, const ModelRecord& record) {
  TableRequest request = request_for(record, options.data, options.columns, options.arrays);
  if (!options.columns.by.empty()) request.others = {{options.columns.by, "--by"}};
  const std::vector<std::string>& named = options.columns.label;
  LabelScheme labels = labels_for(record, {.missing_label = options.columns.missing_label});
  const bool has_several = labels.task != Task::multiclass && labels.outputs() > 1;
  const ClassIndex outputs(labels.columns);
  const auto is_an_output = [&](const std::string& name) { return outputs.find(name).has_value(); };
  if (has_several && !named.empty() && named.size() < labels.outputs() && std::ranges::all_of(named, is_an_output)) {
    // Only those labels are scored.
    labels.list_column = labels.tag_column = "";
    request.labels = named;
    return {std::move(labels), open_rows(std::move(request))};
  }
  if (named.size() != 1 || named == labels.table_columns() || is_npy_file(options.data)) {
    labels = labels_for(record, options.columns, options.arrays);
    request.expect_labels(labels.tag_column.empty() ? labels.columns : labels.table_columns(), labels.list_column);
    return {std::move(labels), open_rows(std::move(request))};
  }
  // Only the table can tell whether one column holds all the labels, as lists.
  if (labels.task == Task::multiclass) labels.columns = labels.classes;
  labels.list_column = named.front();
  request.expect_labels(labels.columns, labels.list_column);
  request.lists = labels.tag_column.empty() ? LabelLists::possible : LabelLists::none;
  std::unique_ptr<RowSource> source = open_rows(std::move(request));
  if (source->list_column().empty() && has_several && labels.task == Task::multilabel) {
    labels.tag_column = std::exchange(labels.list_column, "");
    labels.accepts_positions = true;
  } else if (source->list_column().empty()) {
    labels = labels_for(record, options.columns);
  }
  return {std::move(labels), std::move(source)};
}

}  // namespace

PassResult evaluate(const EvaluateOptions& options) {
  LoadedModels loaded(options.predictor, LoadedModels::Stay::never);
  return evaluate_with(loaded, options);
}

PassResult evaluate_with(LoadedModels& loaded, EvaluateOptions options) {
  options.predictor = loaded.options();
  check(options);
  const ReadingBudget budget(options.predictor.resources.memory);
  loaded.set_embeds(false);
  const Ensemble& model = loaded.ensemble();
  const auto [labels, source] = open_labelled_rows(options, model.record);
  require_labels(*source);

  JobConsole console(options.quiet);
  Targets targets(labels);
  Categories categories(options.data);
  std::vector<float> logits;
  const auto keep_rows = [&](const RowChunk& chunk, std::span<const float> chunk_logits) {
    targets.append(chunk.labels);
    if (!chunk.others.empty()) categories.append(chunk.others.front());
    logits.insert(logits.end(), chunk_logits.begin(), chunk_logits.end());
  };
  TablePass pass = {loaded, model, options.columns, labels, "evaluating"};
  pass.held_bytes = bytes_of_metrics_by_target(labels);
  PassResult result = run_table_pass(pass, *source, console, keep_rows);
  const std::vector<uint32_t> rows = all_rows(targets.rows());
  result.metrics = compute_metrics(targets, rows, logits);
  const std::string& label_file = options.arrays.labels.empty() ? options.data : options.arrays.labels;
  if (result.metrics.empty())
    refuse("{}: every label is missing, so there is nothing to score.\nFill some in, or use predict.", label_file);
  if (targets.missing_labels() > 0) console.note(targets.note_on_missing(label_file));
  if (!options.columns.by.empty()) result.metrics_by = compute_metrics_by(targets, categories, rows, logits);
  result.metrics_by_target = compute_metrics_by_target(targets, rows, logits);
  result.peak_host_bytes = static_cast<int64_t>(peak_resident_bytes());
  return result;
}

}  // namespace tightfit
