#include "train/loop/evaluator.h"

#include <algorithm>
#include "base/stopwatch.h"
#include "data/tokens/dataset.h"
#include "metrics/outputs.h"
#include "metrics/scores.h"
#include "plan/plan.h"

namespace tightfit {

Outputs Evaluator::predict(const Dataset& data, std::span<const uint32_t> rows, std::string_view activity) const {
  // With several micro-batches to a chunk, few are short, and progress is still reported every few seconds.
  constexpr int64_t kMicroBatchesPerChunk = 4;
  Outputs logits = task_.no_outputs();
  logits.values.reserve(rows.size() * task_.outputs_held_per_row());

  ExampleBuffer buffer;
  const Stopwatch stopwatch;
  const Plan& plan = learner_.plan();
  int64_t chunk_tokens = kMicroBatchesPerChunk * plan.recipe.layout.devices * plan.prediction_batches.limit.tokens;
  if (task_.tags_words()) chunk_tokens = std::min<int64_t>(chunk_tokens, kTaggedTokensPerCall);
  int64_t tokens = 0;
  for (size_t first = 0, end = 0; first < rows.size(); first = end) {
    const int64_t limit = tokens + chunk_tokens;
    do {
      tokens += data.tokens.length(rows[end++]);
    } while (end < rows.size() && tokens + data.tokens.length(rows[end]) <= limit);
    Outputs chunk{task_.starts_of(data, rows.subspan(first, end - first))};
    task_.predict_held_out(learner_, buffer.gather(data, rows.subspan(first, end - first), false), chunk.values);
    require_finite(chunk.values);
    logits.append(chunk);
    observer_.progress({activity, "row", static_cast<int64_t>(end), std::ssize(rows), tokens, stopwatch.seconds()});
  }
  time_limit_.saw_prediction(tokens, stopwatch.seconds());
  return logits;
}

}  // namespace tightfit
