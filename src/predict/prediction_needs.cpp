#include "predict/prediction_needs.h"

#include "base/sizes.h"
#include "data/tokens/parallel_encoder.h"
#include "data/tokens/text_encoder.h"
#include "learner/host_bounds.h"
#include "metrics/metrics.h"

namespace tightfit {
namespace {

// On the CPU, the logits and scores of this many rows are held at once.
constexpr size_t kRowsPerCall = 128;

size_t prediction_bytes(const StreamedTable& table, const TrainedModel& model) {
  const size_t outputs = model.task->outputs_held_per_row();
  const size_t call = kRowsPerCall * 2 * outputs * sizeof(float);
  const size_t targets = table.scored_rows * outputs * sizeof(float);
  // A tagger's call is one chunk, and a word has at least one byte.
  const size_t words = kTaggedChunkBytes + table.longest.texts;
  return scoring_bytes(table.scored_rows, outputs) + 2 * kGrowthFactor * targets + call + table.held_bytes +
         model.task->bytes_of_words(words, table.longest.texts);
}

size_t text_bytes(const StreamedTable& table, const TrainedModel& model, int threads) {
  const bool has_prompts = model.record.prompting.makes_prompts(table.text_template);
  const size_t forms = model.record.symmetry == Symmetry::none ? 1 : 2;
  return forms * ParallelEncoder::reading_bytes(table.longest, threads) +
         (has_prompts ? ParallelEncoder::prompting_bytes(table.longest, threads) : 0) +
         (model.task->tags_words() ? ParallelEncoder::tagging_bytes(table.longest, threads, kTaggedChunkBytes) : 0);
}

}  // namespace

size_t bytes_of_streaming(const StreamedTable& table, const TrainedModel& model, int threads) {
  return text_bytes(table, model, threads) + prediction_bytes(table, model);
}

HostNeeds needs_of_prediction(const StreamedTable& table, const TrainedModel& model, int threads) {
  return {.before = python_step(),
          .beside = {
              {"program", kProgramBytes},
              {"tokenizer and text", TextEncoder::bytes_to_load(model.tokenizer) + text_bytes(table, model, threads)},
              {"predictions and metrics", prediction_bytes(table, model)}}};
}

}  // namespace tightfit
