#include "api/devices.h"
#include "api/job_console.h"
#include "api/option_values.h"
#include "api/table_pass.h"
#include "base/error.h"
#include "tightfit/tightfit.h"
#include "train/prediction_file.h"

namespace tightfit {
namespace {

PredictionFormat format_of(const PredictOptions& options, Task task) {
  using Kind = PredictionFormat::Kind;
  const bool classes = options.output == "class";
  if (classes && task == Task::regression) {
    refuse("--output class: a regression has no classes.\nLeave --output out to get its values.");
  }
  if (options.threshold && (task == Task::multiclass || task == Task::regression)) {
    refuse("--threshold: applies to binary and multilabel tasks, and this one is {}.\nLeave it out.", name_of(task));
  }
  if (options.threshold && !classes) refuse("--threshold: applies only to classes.\nPass --output class too.");
  if (classes) return {Kind::predicted_class, options.threshold.value_or(0.5)};
  return {options.output == "logit" ? Kind::logit : Kind::probability};
}

}  // namespace

PassResult predict(const PredictOptions& options) {
  check(options);
  check_resources(options.predictor.resources);
  const TrainedModel model(options.predictor);
  const LabelScheme labels = labels_for(model.record, options.columns);
  const PredictionFormat format = format_of(options, labels.task);
  const auto source = open_rows(request_for(model.record, options.data, options.columns, options.arrays));
  prepare_output(options.out, source->request(), model.folder.path);
  PredictionFile file(options.out, source->id_name(), labels, format);

  JobConsole console(options.quiet);
  const auto write_rows = [&](const RowChunk& chunk, std::span<const float> logits) {
    for (size_t row = 0; row < chunk.rows(); ++row) {
      file.append(chunk.ids[row], logits.subspan(row * labels.outputs(), labels.outputs()));
    }
  };
  PassResult result = run_table_pass({options.predictor, model, labels, "predicting"}, *source, console, write_rows);
  file.commit();
  console.fact("saved", options.out);
  return result;
}

}  // namespace tightfit
