#include "train/job/host_needs.h"

#include <algorithm>
#include <utility>

#include "data/labels/categories.h"
#include "data/rows/row_source.h"
#include "data/tokens/parallel_encoder.h"
#include "learner/host_bounds.h"
#include "learner/learner_options.h"
#include "metrics/blend.h"
#include "text/tokenizer.h"
#include "train/job/data_warnings.h"

namespace tightfit {
namespace {

// A window as an Encoding, apart from its share of the text's tokens.
constexpr size_t kWindowBytes = 128;
// A tokenising thread's stack, and what its heap keeps.
constexpr size_t kThreadBytes = size_t{1} << 18U;
constexpr size_t kCopiesOfValue = 8;
// A step's row as an Example with its places, in the two steps that may be unfinished.
constexpr size_t kStepBytesPerRow = 256;

// Of a run's tables, which are tokenised while they are read.
size_t tokenising_bytes(const TrainingData& data, LongestRow longest, int threads) {
  size_t largest = 0;
  for (const Dataset* table : data.tables()) largest = std::max(largest, table->chunk_bytes);
  const size_t ahead = std::min(largest, ParallelEncoder::bytes_ahead(threads));
  // A byte may be a token, and a window may have room for only one.
  const auto room = static_cast<size_t>(std::max<int64_t>(data.longest_row() - 2, 1));
  const size_t windows = data.train.request.in_windows ? (ahead + kChunkBytes + longest.texts) / room : 0;
  return reading_bytes(longest, threads, ahead) + windows * kWindowBytes + threads * kThreadBytes;
}

size_t bytes_of(const Dataset& data) {
  size_t bytes = data.tokens.bytes() + data.ids.held_bytes() + data.weights.size() * sizeof(float);
  for (const StringList& column : data.others) bytes += column.held_bytes();
  return bytes;
}

size_t bytes_of_metrics_by(const Dataset& data) {
  const auto by = std::ranges::find(data.request.others, "--by", &OtherColumn::flag);
  const StringList* cells = by == data.request.others.end() ? nullptr : data.other(by->name);
  if (cells == nullptr || !data.has_targets()) return 0;
  return kGrowthFactor * cells->size() * sizeof(uint32_t) +
         std::min(cells->size(), Categories::kMostValues) * kBytesPerValue +
         kCopiesOfValue * std::min(cells->bytes(), Categories::kMostBytes);
}

}  // namespace

void add_earlier_phase(MemoryItem phase, HostNeeds& needs) {
  MemoryItems items = {{"program", kProgramBytes}, std::move(phase)};
  if (sum_of(items) > sum_of(needs.before)) needs.before = std::move(items);
}

HostNeeds needs_of_training(const TrainingData& data, const Workload& workload, const Path& tokenizer_folder,
                            int threads) {
  size_t tables = 0;
  size_t targets = 0;  // which never grow
  size_t dropped_text = 0;
  size_t metrics_by = 0;
  LongestRow longest;
  for (const Dataset* table : data.tables()) {
    tables += bytes_of(*table);
    targets += table->targets.bytes();
    dropped_text = std::max(dropped_text, table->dropped_text_bytes);
    metrics_by += bytes_of_metrics_by(*table) + bytes_of_metrics_by_target(data.labels());
    longest = {std::max(longest.texts, table->longest.texts),
               std::max(longest.all_columns, table->longest.all_columns)};
  }
  // Each row's fold, a fold's split, and the order of its rows in the run and in an epoch.
  const size_t held_out = data.cross_validates ? data.train.tokens.rows() : data.split(0).valid.size();
  tables += (4 * data.train.tokens.rows() + held_out) * sizeof(uint32_t);
  size_t predicted = 0;
  for (const Dataset* table : data.predicted_tables()) predicted += table->tokens.rows();

  const size_t outputs = data.outputs();
  // A row has its targets as given and as the loss takes them, and their weights.
  // Under masks, a token is there twice, and has room to be listed as masked.
  const size_t words = workload.step_tokens * (data.masking ? 4 : 1);
  const size_t steps = 2 * kGrowthFactor * (words + 3 * workload.step_rows * outputs) * sizeof(float) +
                       workload.step_rows * kStepBytesPerRow;
  MemoryItems reading = {
      {"program", kProgramBytes},
      {"tokenizer and text", tokenizer_bytes(tokenizer_folder) + tokenising_bytes(data, longest, threads)},
      {"tables, while they are read", kGrowthFactor * (tables + dropped_text) + targets},
      {"splitting and checking the rows", std::max(data.splitting_bytes, bytes_to_find_warnings(data))}};
  if (sum_of(reading) < sum_of(python_step())) reading = python_step();
  const bool is_converted = tokenizer_file_of(tokenizer_folder).value_or(Path()).filename() != "tokenizer.json";
  return {.before = reading,
          .beside = {{"program", kProgramBytes},
                     {"tokens and labels", tables + targets},
                     {std::string(kStepItem), steps},
                     {"tokenizer, while it is exported", is_converted ? tokenizer_bytes(tokenizer_folder) : 0},
                     {"predictions and metrics",
                      scoring_bytes(held_out + predicted, outputs) + metrics_by +
                          (data.cross_validates ? Blend::bytes(predicted * outputs) + held_out * outputs * sizeof(float)
                                                : 0)}}};
}

}  // namespace tightfit
