#include <algorithm>
#include <utility>

#include "api/job_console.h"
#include "base/error.h"
#include "base/quoted_tables.h"
#include "base/reading_budget.h"
#include "options/option_values.h"
#include "outputs/output_file.h"
#include "outputs/submission.h"
#include "predict/table_pass.h"
#include "ranks/ranks.h"
#include "tightfit/tightfit.h"

namespace tightfit {
namespace {

using Kind = PredictionFormat::Kind;

// Nothing when the flags leave it open.
std::optional<Kind> kind_of(const PredictOptions& options, Task task) {
  std::optional<Kind> kind = submitted_kind(options.submit);
  if (options.output != "probability") {
    if (kind && options.submit != options.output)
      refuse("--output {} and --submit {} contradict each other.\nPass one of them.", options.output, options.submit);
    kind = options.output == "class" ? Kind::predicted_class : Kind::logit;
  }
  if (options.output == "class" && task == Task::regression) {
    refuse("--output class: a regression has no classes.\nLeave --output out to get its values.");
  }
  if (options.threshold && (task == Task::multiclass || task == Task::regression)) {
    refuse("--threshold: applies to binary and multilabel tasks, and this one is {}.\nLeave it out.", name_of(task));
  }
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
                             PredictionFormat format, Observer& observer) {
  FurtherColumns further = {.kept = kept_columns(options.columns.keep, source.request(), source.id_name())};
  for (const Ensemble::Member* member : pass.models.members()) {
    if (pass.each_model) further.models.push_back(member->ending);
  }
  // Where each is among the chunk's other columns.
  std::vector<size_t> places(further.kept.size());
  std::ranges::transform(further.kept, places.begin(), [&](const std::string& name) {
    return static_cast<size_t>(std::ranges::find(options.columns.keep, name) - options.columns.keep.begin());
  });
  PredictionFile file(options.out, source.id_name(), pass.labels, format, further);
  std::vector<std::string_view> cells(places.size());
  const auto write_rows = [&](const RowChunk& chunk, std::span<const float> logits) {
    const size_t width = logits.size() / chunk.rows();
    for (size_t row = 0; row < chunk.rows(); ++row) {
      std::ranges::transform(places, cells.begin(), [&](size_t place) { return chunk.others[place][row]; });
      file.append(chunk.ids[row], logits.subspan(row * width, width), cells);
    }
  };
  PassResult result = run_table_pass(pass, source, observer, write_rows);
  file.commit(observer);
  observer.fact("saved", options.out);
  return result;
}

StringList ids_of(const TableRequest& request) {
  const std::unique_ptr<RowSource> source = open_rows(request);
  StringList ids;
  for (RowChunk chunk; source->next(chunk, kRowsWithoutAModel);) ids.append(chunk.ids);
  return ids;
}

PassResult write_submission(const PredictOptions& options, TablePass pass, RowSource& source,
                            const SubmissionWishes& wishes, Observer& observer) {
  require_a_file(options.data, "--sample-submission");
  const Submission submission(wishes, pass.labels, {source.request(), source.id_name(), ids_of(source.request())});
  // So that a place that cannot be written costs no computing.
  TableWriter file(options.out, options.escape_formulas);
  submission.report(observer);
  std::vector<float> logits;
  logits.reserve(submission.rows() * pass.labels.outputs());
  pass.held_bytes += submission.bytes() + submission.rows() * pass.labels.outputs() * sizeof(float);
  const auto keep_rows = [&](const RowChunk& /*chunk*/, std::span<const float> more) {
    logits.insert(logits.end(), more.begin(), more.end());
  };
  PassResult result = run_table_pass(pass, source, observer, keep_rows);
  submission.write(file, logits, observer);
  return result;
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
  const Ensemble& models = loaded.ensemble();
  const LabelScheme labels = labels_for(models.record, options.columns);
  const std::optional<Kind> kind = kind_of(options, labels.task);
  const std::optional<size_t> positive = place_of_positive(labels, options.positive);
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
  const TablePass pass = {loaded, models, options.columns, labels, "predicting", options.per_fold, writer_bytes};
  if (is_later_rank()) return run_table_pass(pass, *source, console, [](const RowChunk&, std::span<const float>) {});

  out.check_is_no_input(source->request());
  out.prepare(options.overwrite);
  const QuotedTables quoted({options.data, options.sample_submission});
  const Ensemble::Run& run = models.runs.front();
  PassResult result =
      options.sample_submission.empty()
          ? write_predictions(options, pass, *source,
                              {kind.value_or(Kind::probability), threshold, options.escape_formulas, positive}, console)
          : write_submission(
                options, pass, *source,
                {options.sample_submission, kind ? kind : submitted_kind(run.submit), threshold, run.metric, positive},
                console);
  out.mark_as_written();
  return result;
}

}  // namespace tightfit
