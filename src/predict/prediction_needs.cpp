#include "predict/prediction_needs.h"

namespace tightfit {
namespace {

// Whose logits and scores a Predictor holds at once, on the CPU.
constexpr size_t kRowsPerCall = 128;

size_t prediction_bytes(const StreamedTable& table, size_t outputs) {
  const size_t call = kRowsPerCall * 2 * outputs * sizeof(float);
  const size_t targets = table.scored_rows * outputs * sizeof(float);
  return scoring_bytes(table.scored_rows, outputs) + 2 * kGrowthFactor * targets + call + table.held_bytes;
}

}  // namespace

size_t bytes_of_streaming(const StreamedTable& table, size_t outputs, int threads) {
  return reading_bytes(table.longest, threads) + prediction_bytes(table, outputs);
}

HostNeeds needs_of_prediction(const StreamedTable& table, size_t outputs, const Path& tokenizer_folder, int threads) {
  return {.before = python_step(),
          .beside = {{"program", kProgramBytes},
                     {"tokenizer and text", tokenizer_bytes(tokenizer_folder) + reading_bytes(table.longest, threads)},
                     {"predictions and metrics", prediction_bytes(table, outputs)}}};
}

}  // namespace tightfit
