#include "train/job/workload_survey.h"

#include <algorithm>
#include <numeric>

namespace tightfit {
namespace {

constexpr int64_t kMostRowsSurveyed = 20'000'000;
// This is enough to show how the steps' sizes are spread.
constexpr int64_t kSampleRows = 16'384;

int64_t most_sequences_of_a_step(const TrainingData& data, FoldSchedule& fold) {
  std::vector<int32_t> lengths;
  int64_t most = 0;
  for (const uint32_t example : data.task->examples_in(data.train, fold.split.train)) {
    lengths.clear();
    data.task->add_lengths(data.train, example, lengths);
    most = std::max(most, std::ssize(lengths));
  }
  return most * std::ssize(fold.order.rows_of(0));
}

}  // namespace

int64_t tokens_in(const Dataset& data, std::span<const uint32_t> rows) {
  int64_t tokens = 0;
  for (const uint32_t row : rows) tokens += data.tokens.length(row);
  return tokens;
}

int64_t survey_steps(const TrainingData& data, FoldSchedule& fold,
                     const std::function<void(std::span<const int32_t>)>& visit) {
  std::vector<int32_t> lengths;
  int64_t step = 0;
  for (int64_t rows = 0; step < fold.schedule.total_steps && rows < kMostRowsSurveyed / data.folds.count; ++step) {
    lengths.clear();
    for (const uint32_t example : fold.order.rows_of(step)) data.task->add_lengths(data.train, example, lengths);
    rows += std::ssize(lengths);
    visit(lengths);
  }
  return step;
}

Workload workload_of(const StepSettings& steps, const TrainingData& data) {
  Workload workload = {.longest_row = data.longest_sequence(), .prediction_tokens = 1};
  for (int32_t number = 0; number < data.folds.count; ++number) {
    FoldSchedule fold(steps, data, number);

    const int64_t surveyed = survey_steps(data, fold, [&](std::span<const int32_t> lengths) {
      workload.step_rows = std::max(workload.step_rows, std::ssize(lengths));
      workload.step_tokens =
          std::max(workload.step_tokens, std::accumulate(lengths.begin(), lengths.end(), int64_t{0}));
      if (std::ssize(workload.sample_steps) * workload.step_rows < kSampleRows) {
        workload.sample_steps.emplace_back(lengths.begin(), lengths.end());
      }
    });
    if (surveyed < fold.schedule.total_steps) {
      workload.step_rows = std::max(workload.step_rows, most_sequences_of_a_step(data, fold));
      workload.step_tokens = workload.step_rows * data.train.tokens.longest_sequence();
    }
    workload.prediction_tokens =
        std::max(workload.prediction_tokens, tokens_in(data.held_out_table(), fold.split.valid));
  }
  for (const Dataset* table : data.predicted_tables())
    workload.prediction_tokens = std::max(workload.prediction_tokens, table->tokens.tokens());
  return workload;
}

}  // namespace tightfit
