#include <utility>

#include "api/devices.h"
#include "api/job_console.h"
#include "api/option_values.h"
#include "api/table_pass.h"
#include "base/system.h"
#include "data/split.h"
#include "tightfit/tightfit.h"
#include "train/metrics.h"

namespace tightfit {

PassResult evaluate(const EvaluateOptions& options) {
  check(options);
  check_resources(options.predictor.resources);
  const TrainedModel model(options.predictor);
  const LabelScheme labels = labels_for(model.record, options.columns, options.arrays);
  TableRequest request = request_for(model.record, options.data, options.columns, options.arrays);
  request.labels = labels.columns;
  const auto source = open_rows(std::move(request));
  require_labels(*source);

  JobConsole console(options.quiet);
  Targets targets(labels);
  std::vector<float> logits;
  const auto keep_rows = [&](const RowChunk& chunk, std::span<const float> chunk_logits) {
    targets.append(chunk.labels);
    logits.insert(logits.end(), chunk_logits.begin(), chunk_logits.end());
  };
  PassResult result = run_table_pass({options.predictor, model, labels, "evaluating"}, *source, console, keep_rows);
  result.metrics = compute_metrics(targets, all_rows(targets.rows()), logits);
  result.peak_host_bytes = static_cast<int64_t>(peak_resident_bytes());
  return result;
}

}  // namespace tightfit
