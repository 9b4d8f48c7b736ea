#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "api/job_console.h"
#include "api/run_choices.h"
#include "api/table_jobs.h"
#include "base/error.h"
#include "base/reading_budget.h"
#include "base/system.h"
#include "data/labels/model_labels.h"
#include "data/labels/word_tags.h"
#include "data/rows/row_source.h"
#include "data/splits/split.h"
#include "data/tokens/reading_report.h"
#include "data/tokens/row_targets.h"
#include "metrics/hidden_metrics.h"
#include "options/option_values.h"
#include "predict/ensemble.h"
#include "predict/loaded_models.h"
#include "predict/table_pass.h"
#include "predict/table_request.h"
#include "tasks/registry.h"
#include "tasks/task.h"
#include "tightfit/options.h"
#include "tightfit/tightfit.h"
#include "tuning/decision_tuning.h"

namespace tightfit {

namespace {

// Returns "" unless the model ranks.
std::string group_column(const EvaluateOptions& options, const LabelScheme& labels) {
  const std::string& name = options.group.empty() ? labels.group : options.group;
  if (labels.ranks() && name.empty())
    refuse("--group is missing.\nPass --group COL: the column that the candidates of one query share.");
  if (!labels.ranks() && !name.empty())
    refuse("--group: is for a ranking, and this model is {}.\nLeave it out, or pass --task ranking for a reranker.",
           labels.description());
  return name;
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
  loaded.set_template(options.columns.text_template);
  const Ensemble& model = loaded.ensemble();
  TableRequest request = request_for(model.record, options.data, options.columns, options.arrays);
  if (!options.columns.by.empty()) request.others = {{options.columns.by, "--by"}};
  const std::string group = group_column(options, model.record.labels);
  if (!group.empty()) request.others.push_back({group, "--group"});
  const auto [labels, source] = open_labelled_rows(model.record.labels, std::move(request), options.columns);
  const std::shared_ptr<const Task> task = task_for(labels);
  require_labels(*source);

  JobConsole console(options.quiet);
  note_typed_escapes(options.columns.text_template, console);
  Targets targets(labels);
  WordTagReader tags(labels);
  LabelSpool grades;
  ColumnCells groups{group, {}, grades};
  Categories categories(options.data);
  Outputs logits = task->no_outputs();
  const auto keep_rows = [&](const RowChunk& chunk, const Outputs& chunk_logits) {
    if (!chunk.tag_unit) targets.append(chunk.labels);
    for (size_t row = 0; chunk.tag_unit && row < chunk.rows(); ++row)
      targets.append(tags.read(chunk.labels, row, chunk.tagged[row], *chunk.tag_unit));
    if (!options.columns.by.empty()) categories.append(chunk.others.front());
    if (!group.empty()) {
      grades.append(chunk.labels);
      groups.cells.append(chunk.others.back());
    }
    logits.append(chunk_logits);
  };
  TablePass pass = {loaded, model, *task, options.columns, "evaluating", &labels};
  pass.held_bytes = task->bytes_of_scores_by_target();
  const TableSurvey survey = survey_table(pass, *source);
  if (model.decisions()) pass.held_bytes += static_cast<size_t>(survey.rows) * task->width() * sizeof(float);
  PassResult result = run_table_pass(pass, *source, survey, console, keep_rows);
  if (!group.empty()) group_candidates(groups, targets);
  for (const std::string& note : tags.notes(options.data)) console.note(note);
  const std::vector<uint32_t> rows = all_rows(targets.rows());
  const ScoredRows set{targets, rows, logits};
  result.metrics = task->score(set);
  const std::string& label_file = options.arrays.labels.empty() ? options.data : options.arrays.labels;
  if (result.metrics.empty())
    refuse("{}: every label is missing, so there is nothing to score.\nFill some in, or use predict.", label_file);
  add_tuned_score(*task, {targets, rows, logits}, model.decisions(), result.metrics);
  if (targets.missing_labels() > 0) console.note(targets.note_on_missing(label_file));
  if (!options.columns.by.empty()) result.metrics_by = task->score_by(set, categories);
  result.metrics_by_target = task->score_by_target(set);
  result.hidden_metrics = metrics_to_hide(labels, choices_of_run(model).metric);
  result.peak_host_bytes = static_cast<int64_t>(peak_resident_bytes());
  return result;
}

}  // namespace tightfit
