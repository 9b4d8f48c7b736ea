#include "train/loop/run_parts.h"

#include "metrics/scores.h"
#include "tasks/masked_rows.h"

namespace tightfit {
namespace {

// Several, so that few are short, and yet a few seconds' work at most between reports.
constexpr int64_t kMicroBatchesPerChunk = 4;

}  // namespace

ClosingWork closing_work(const TrainingJob& job, const FileSizes& sizes, int64_t held_out_tokens) {
  // A backward pass costs at least as much as the forward one, unless it stops at frozen layers.
  ClosingWork work = {held_out_tokens, sizes.checkpoint + sizes.best_weights + sizes.exports,
                      job.options.freeze ? 1 : 0.5};
  for (const Dataset* table : job.data.predicted_tables()) work.predicted_tokens += table->tokens.tokens();
  return work;
}

std::vector<float> RunParts::predict(const Dataset& data, std::span<const uint32_t> rows,
                                     std::string_view activity) const {
  const size_t outputs = job.data.outputs();
  std::vector<float> logits(rows.size() * outputs);
  ExampleBuffer buffer;
  MaskedRows masked;
  const Stopwatch stopwatch;
  const Plan& plan = learner.plan();
  const int64_t chunk_tokens =
      kMicroBatchesPerChunk * plan.recipe.layout.devices * plan.prediction_batches.limit.tokens;
  int64_t tokens = 0;
  for (size_t first = 0, end = 0; first < rows.size(); first = end) {
    const int64_t limit = tokens + chunk_tokens;
    do {
      tokens += data.tokens.length(rows[end++]);
    } while (end < rows.size() && tokens + data.tokens.length(rows[end]) <= limit);
    const std::span<float> chunk = std::span(logits).subspan(first * outputs, (end - first) * outputs);
    const std::span<const Example> examples = buffer.gather(data, rows.subspan(first, end - first), false);
    learner.predict(job.data.masking ? masked.mask(*job.data.masking, held_out_mask_key(), examples) : examples, chunk);
    require_finite(chunk);
    observer.progress({activity, "row", static_cast<int64_t>(end), std::ssize(rows), tokens, stopwatch.seconds()});
  }
  time_limit.saw_prediction(tokens, stopwatch.seconds());
  return logits;
}

bool RunParts::is_out_of_time(int64_t held_out_tokens) const {
  return time_limit.is_near(closing_work(job, sizes, held_out_tokens));
}

}  // namespace tightfit
