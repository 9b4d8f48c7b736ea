#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "api/job_console.h"
#include "api/run_choices.h"
#include "api/table_jobs.h"
#include "base/error.h"
#include "base/files.h"
#include "base/quoted_tables.h"
#include "base/reading_budget.h"
#include "data/cells/string_list.h"
#include "data/labels/label_scheme.h"
#include "data/labels/model_labels.h"
#include "data/rows/row_source.h"
#include "data/tokens/reading_report.h"
#include "options/option_values.h"
#include "outputs/output_file.h"
#include "outputs/table_writer.h"
#include "predict/ensemble.h"
#include "predict/loaded_models.h"
#include "predict/model_pass.h"
#include "predict/table_pass.h"
#include "predict/table_request.h"
#include "ranks/ranks.h"
#include "tasks/registry.h"
#include "tasks/task.h"
#include "tightfit/options.h"
#include "tightfit/tightfit.h"

namespace tightfit {
namespace {

using Kind = PredictionFormat::Kind;

// Returns nothing when the flags leave it open.
std::optional<Kind> kind_of(const PredictOptions& options, const Task& task, const LabelScheme& labels) {
  std::optional<Kind> kind = submitted_kind(options.submit);
  if (options.output != "probability") {
    if (kind && options.submit != options.output)
      refuse("--output {} and --submit {} contradict each other.\nPass one of them.", options.output, options.submit);
    kind = options.output == "class" ? Kind::predicted_class : Kind::logit;
  }
  if (options.output == "class" && task.activation() == OutputActivation::identity && labels.grades.empty()) {
    refuse("--output class: a {} has no classes.\nLeave --output out to get its values.", task.name());
  }
  if (options.per_fold && task.tags_words())
    refuse("--per-fold: each of a tagger's folds finds other entities.\nGive --model one fold's folder at a time.");
  check_threshold(options, task);
  if (options.threshold && !kind && !options.sample_submission.empty()) kind = Kind::predicted_class;
  if (options.threshold && kind != Kind::predicted_class)
    refuse("--threshold: applies only to classes.\nPass --output class too.");
  return kind;
}

void check_embedding_flags(const PredictOptions& options) {
  const auto refuse_if = [&](bool given, std::string_view flag) {
    if (given && options.output == "embedding")
      refuse("{}: does not apply to --output embedding.\nLeave it out.", flag);
  };
  refuse_if(!options.sample_submission.empty(), "--sample-submission");
  refuse_if(!options.columns.label.empty(), "--label");
  refuse_if(options.threshold.has_value(), "--threshold");
}

void check_submission_flags(const PredictOptions& options) {
  check_submit(options.submit, options.sample_submission);
  if (options.sample_submission.empty()) return;
  if (options.per_fold || !options.columns.keep.empty()) {
    refuse("{}: a submission has exactly the sample's columns.\nLeave it out, or leave --sample-submission out.",
           options.per_fold ? "--per-fold" : "--keep-columns");
  }
  std::error_code ignored;
  if (equivalent(Path(options.out), Path(options.sample_submission), ignored))
    refuse("--out: {} is the sample.\nName another file.", options.out);
}

PassResult write_predictions(const PredictOptions& options, const TablePass& pass, RowSource& source,
                             const PredictionFormat& format, Observer& observer) {
  FurtherColumns further = {.kept = kept_columns(options.columns.keep, source.request(), source.id_name())};
  for (const Ensemble::Member* member : pass.models.members()) {
    if (pass.each_model) further.models.push_back(member->ending);
  }
  // These are the kept columns' indices among the chunk's other columns.
  std::vector<size_t> places(further.kept.size());
  std::ranges::transform(further.kept, places.begin(), [&](const std::string& name) {
    return static_cast<size_t>(std::ranges::find(options.columns.keep, name) - options.columns.keep.begin());
  });
  PredictionFile file(options.out, options.escape_formulas, source.id_name(), pass.task.columns(format), further);
  std::vector<std::string_view> cells(places.size());
  const TaggedText no_words;
  const auto write_rows = [&](const RowChunk& chunk, const Outputs& logits) {
    for (size_t row = 0; row < chunk.rows(); ++row) {
      std::ranges::transform(places, cells.begin(), [&](size_t place) { return chunk.others[place][row]; });
      file.append(chunk.ids[row], logits.row(row), cells, chunk.tagged.empty() ? no_words : chunk.tagged[row]);
    }
  };
  PassResult result = run_table_pass(pass, source, survey_table(pass, source), observer, write_rows);
  file.commit(observer);
  observer.fact("saved", options.out);
  return result;
}

PassResult write_submission(const PredictOptions& options, TablePass pass, RowSource& source,
                            const SubmissionSettings& settings, const Decisions* decisions, Observer& observer) {
  require_a_file(options.data, "--sample-submission");
  Sample sample = pass.task.read_sample(settings, source.id_name());
  StringList ids;
  const TableSurvey survey = survey_table(pass, source, &ids);
  const Submission submission(std::move(sample), {source.request(), source.id_name(), std::exchange(ids, {})});
  // The file is opened now, so that a place that cannot be written costs no computing.
  TableWriter file(options.out, options.escape_formulas);
  submission.report(observer);

  Outputs logits;
  logits.values.reserve(submission.rows() * pass.task.width());
  pass.held_bytes += submission.bytes() + submission.rows() * pass.task.width() * sizeof(float);
  PassResult result = run_table_pass(pass, source, survey, observer,
                                     [&](const RowChunk& /*chunk*/, const Outputs& more) { logits.append(more); });
  submission.write(file, logits, decisions, observer);
  return result;
}

// Returns the models' task, with the names of columns that --label and --group give.
std::shared_ptr<const Task> task_under_flags(const Ensemble& models, const PredictOptions& options) {
  if (options.columns.label.empty() && options.group.empty()) return models.first().task;
  LabelScheme labels = labels_for(models.record.labels, options.columns);
  if (!options.group.empty() && !labels.ranks())
    refuse("--group: is for a ranking, and this model is {}.\nLeave it out, or pass --task ranking for a reranker.",
           models.task().description());
  if (!options.group.empty()) labels.group = options.group;
  return task_for(labels);
}

std::optional<size_t> place_of_positive(const LabelScheme& labels, const Task& task, const std::string& positive) {
  if (positive.empty()) return std::nullopt;
  if (labels.classes.size() == 2) return labels.place_of_positive(positive);
  refuse("--positive: only two classes have a positive one, and this model is {}.\nLeave it out.", task.description());
}

}  // namespace

PassResult predict(const PredictOptions& options) {
  LoadedModels loaded(options.predictor, LoadedModels::Stay::never);
  return predict_with(loaded, options);
}

PassResult predict_with(LoadedModels& loaded, PredictOptions options) {
  options.predictor = loaded.options();
  check(options);
  check_embedding_flags(options);
  check_submission_flags(options);
  const OutputFile out(options.out, "--out", OutputFile::Kind::predictions);
  const size_t writer_bytes = TableWriter::held_bytes(options.out);
  const ReadingBudget budget(options.predictor.resources.memory);
  loaded.set_embeds(options.output == "embedding");
  loaded.set_template(options.columns.text_template);
  const Ensemble& models = loaded.ensemble();
  const std::shared_ptr<const Task> task = task_under_flags(models, options);
  const std::optional<Kind> kind = kind_of(options, *task, models.record.labels);
  const std::optional<size_t> positive = place_of_positive(models.record.labels, *task, options.positive);
  if (!options.sample_submission.empty() && models.has_collapsed()) {
    refuse(
        "--model: {} has collapsed to a constant, so a submission would be worthless.\nTrain it again with another "
        "--lr or for more steps.",
        models.description());
  }
  const double threshold = options.threshold.value_or(PredictionFormat{}.threshold);
  TableRequest request = request_for(models.record, options.data, options.columns, options.arrays);
  request.others.reserve(options.columns.keep.size());
  for (const std::string& name : options.columns.keep) request.others.push_back({name, "--keep-columns"});
  const auto source = open_rows(std::move(request));
  JobConsole console(options.quiet);
  note_typed_escapes(options.columns.text_template, console);
  const TablePass pass = {loaded,
                          models,
                          *task,
                          options.columns,
                          "predicting",
                          nullptr,
                          options.per_fold,
                          options.sample_submission.empty(),
                          writer_bytes};
  if (is_later_rank())
    return run_table_pass(pass, *source, survey_table(pass, *source), console, [](const RowChunk&, const Outputs&) {});

  out.check_is_no_input(source->request());
  out.prepare(options.overwrite);
  const QuotedTables quoted({options.data, options.sample_submission});
  const bool may_write_classes = kind ? kind == Kind::predicted_class : !options.sample_submission.empty();
  const std::shared_ptr<const Decisions> decisions =
      may_write_classes && !options.threshold ? tuned_decisions(models, console) : nullptr;
  const RunChoices run = choices_of_run(models);
  PassResult result =
      options.sample_submission.empty()
          ? write_predictions(options, pass, *source,
                              {kind.value_or(Kind::probability), threshold, positive, decisions}, console)
          : write_submission(
                options, pass, *source,
                {options.sample_submission, kind ? kind : submitted_kind(run.submit), threshold, run.metric, positive},
                decisions.get(), console);
  out.mark_as_written();
  return result;
}

}  // namespace tightfit
