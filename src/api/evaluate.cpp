#include <utility>

#include "api/devices.h"
#include "api/job_console.h"
#include "api/option_values.h"
#include "api/table_pass.h"
#include "base/error.h"
#include "base/system.h"
#include "data/split.h"
#include "tightfit/tightfit.h"
#include "train/metrics.h"

namespace tightfit {

PassResult evaluate(const EvaluateOptions& options) {
  check(options);
  check_resources(options.predictor.resources);
  const Ensemble model(options.predictor);
  const LabelScheme labels = labels_for(model.record, options.columns, options.arrays);
  TableRequest request = request_for(model.record, options.data, options.columns, options.arrays);
  request.labels = labels.columns;
  if (!options.columns.by.empty()) request.others = {{options.columns.by, "--by"}};
  const auto source = open_rows(std::move(request));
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
  PassResult result =
      run_table_pass({options.predictor, model, options.columns, labels, "evaluating"}, *source, console, keep_rows);
  const std::vector<uint32_t> rows = all_rows(targets.rows());
  result.metrics = compute_metrics(targets, rows, logits);
  const std::string& label_file = options.arrays.labels.empty() ? options.data : options.arrays.labels;
  if (result.metrics.empty())
    refuse("{}: every label is missing, so there is nothing to score.\nFill some in, or use predict.", label_file);
  if (targets.missing_labels() > 0) console.note(targets.note_on_missing(label_file));
  if (!options.columns.by.empty()) result.metrics_by = compute_metrics_by(targets, categories, rows, logits);
  result.peak_host_bytes = static_cast<int64_t>(peak_resident_bytes());
  return result;
}

}  // namespace tightfit
