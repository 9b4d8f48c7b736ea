#include "train/job/host_needs.h"

#include <algorithm>
#include <utility>

#include "base/arithmetic.h"
#include "base/sizes.h"
#include "data/cells/string_list.h"
#include "data/rows/row_source.h"
#include "data/tokens/parallel_encoder.h"
#include "data/tokens/text_encoder.h"
#include "learner/host_bounds.h"
#include "metrics/blend.h"
#include "metrics/metrics.h"
#include "tasks/task.h"
#include "text/tokenizer.h"
#include "train/baseline/linear_baseline.h"
#include "train/tables/data_warnings.h"

namespace tightfit {
namespace {

size_t bytes_to_score_by(const Dataset& data) {
  const auto by = std::ranges::find(data.request.others, "--by", &OtherColumn::flag);
  const StringList* cells = by == data.request.others.end() ? nullptr : data.other(by->name);
  return cells != nullptr && data.has_targets() ? bytes_of_metrics_by(*cells) : 0;
}

}  // namespace

HostNeeds needs_of_training(const TrainingData& data, const Workload& workload, const Path& tokenizer_folder,
                            int threads, size_t learning_bytes) {
  const Task& task = *data.task;
  size_t tables = 0;
  size_t targets = 0;  // unlike the tables, these never grow
  size_t digests = 0;
  size_t dropped_text = 0;
  size_t largest_table = 0;
  size_t metrics_by = 0;
  size_t most_words = 0;
  size_t longest_row = 0;
  LongestRow longest;
  for (const Dataset* table : data.tables()) {
    tables += table->held_bytes();
    targets += table->targets.bytes();
    most_words = std::max(most_words, table->words.most_words());
    longest_row = std::max<size_t>(longest_row, table->tokens.longest_row());
    digests += table->text_keys.size() * sizeof(uint64_t);
    dropped_text = std::max(dropped_text, table->dropped_text_bytes);
    largest_table = std::max(largest_table, table->chunk_bytes);
    metrics_by += bytes_to_score_by(*table) + task.bytes_of_scores_by_target();
    longest = {std::max(longest.texts, table->longest.texts),
               std::max(longest.all_columns, table->longest.all_columns)};
  }
  // There are four lists of rows: each row's fold, a fold's split, and the rows' order in the run and in an epoch.
  const size_t held_out = data.cross_validates ? data.train.tokens.rows() : data.split(0).valid.size();
  tables += (2 * data.train.tokens.rows() + 2 * data.train.tokens.sequences() + held_out) * sizeof(uint32_t);
  size_t predicted = 0;
  for (const Dataset* table : data.predicted_tables()) predicted += table->tokens.rows();
  const size_t outputs = task.outputs_held_per_row();

  const size_t tokenizer = TextEncoder::bytes_to_load(tokenizer_folder);
  const size_t window_tokens = data.train.request.in_windows ? std::max<int64_t>(data.longest_sequence() - 2, 1) : 0;
  MemoryItems before = {
      {"program", kProgramBytes},
      {"tokenizer and text",
       tokenizer +
           data.train.tokens.forms() * ParallelEncoder::peak_bytes(longest, threads, largest_table, window_tokens) +
           (task.tags_words() ? ParallelEncoder::tagging_bytes(longest, threads, largest_table) : 0) +
           (data.has_prompts ? ParallelEncoder::prompting_bytes(longest, threads) : 0)},
      {"tables, while they are read", kGrowthFactor * (tables + dropped_text) + targets},
      {"splitting and checking the rows", std::max(data.splitting_bytes, bytes_to_find_warnings(data))}};
  if (sum_of(before) < sum_of(python_step())) before = python_step();
  before.push_back({"the rows' digests", kGrowthFactor * digests});
  if (kProgramBytes + learning_bytes > sum_of(before))
    before = {{"program", kProgramBytes}, {"learning the tokenizer", learning_bytes}};

  const bool is_converted = tokenizer_file_of(tokenizer_folder).value_or(Path()).filename() != "tokenizer.json";
  const size_t of_folds =
      data.cross_validates ? Blend::bytes(predicted * outputs) + held_out * outputs * sizeof(float) : 0;
  // A row of several sequences is evaluated whole, beside a few micro-batches of others.
  const size_t words_per_token =
      data.train.request.tag_unit == TagUnit::character
          ? divide_up(std::max<int64_t>(1, static_cast<int64_t>(data.train.words.most_words_of_a_window())),
                      data.longest_sequence())
          : 1;
  const size_t of_long_rows =
      (std::cmp_greater(longest_row, data.longest_sequence()) ? kGrowthFactor * longest_row * sizeof(int32_t) : 0) +
      task.bytes_of_words(most_words + kTaggedTokensPerCall * words_per_token, most_words) +
      // Each fold has the start of each row's logits.
      (task.tags_words() ? kGrowthFactor * (2 * held_out + (1 + data.folds.count) * predicted) * sizeof(size_t) : 0);
  return {.before = before,
          .beside = {
              {"program", kProgramBytes},
              {"tokens and labels", tables + targets},
              {std::string(kStepItem),
               data.train.tokens.forms() * task.step_bytes(workload.step_rows, workload.step_tokens * words_per_token)},
              {"tokenizer, while it is exported", is_converted ? tokenizer : 0},
              {"the baseline", held_out > 0 && task.has_baseline()
                                   ? LinearBaseline::bytes(data.train, static_cast<int64_t>(longest_row)) +
                                         held_out * outputs * sizeof(float)
                                   : 0},
              {"predictions and metrics",
               scoring_bytes(held_out + predicted, outputs) + metrics_by + of_folds + of_long_rows},
              {"the rows' digests", digests}}};
}

}  // namespace tightfit
