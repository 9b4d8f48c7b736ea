#include "train/workload_survey.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace tightfit {
namespace {

constexpr int64_t kMostRowsSurveyed = 20'000'000;
// Enough to show how the steps' sizes are spread.
constexpr int64_t kSampleRows = 16'384;

}  // namespace

int64_t tokens_in(const Dataset& data, std::span<const uint32_t> rows) {
  int64_t tokens = 0;
  for (const uint32_t row : rows) tokens += data.tokens.length(row);
  return tokens;
}

int64_t survey_steps(const Dataset& data, StepOrder& order, int64_t steps,
                     const std::function<void(std::span<const int32_t>)>& visit) {
  std::vector<int32_t> lengths;
  int64_t step = 0;
  for (int64_t rows = 0; step < steps && rows < kMostRowsSurveyed; ++step) {
    lengths.clear();
    for (const uint32_t row : order.rows_of(step)) lengths.push_back(static_cast<int32_t>(data.tokens.length(row)));
    rows += std::ssize(lengths);
    visit(lengths);
  }
  return step;
}

Workload workload_of(const TrainingData& data, StepOrder& order, int64_t steps) {
  Workload workload = {.step_rows = std::ssize(order.rows_of(0)), .longest_row = data.longest_row()};
  const int64_t surveyed = survey_steps(data.train, order, steps, [&](std::span<const int32_t> lengths) {
    workload.step_tokens = std::max(workload.step_tokens, std::accumulate(lengths.begin(), lengths.end(), int64_t{0}));
    if (std::ssize(workload.sample_steps) * workload.step_rows < kSampleRows) {
      workload.sample_steps.emplace_back(lengths.begin(), lengths.end());
    }
  });
  if (surveyed < steps) workload.step_tokens = workload.step_rows * data.train.tokens.longest_row();
  workload.prediction_tokens = std::max(
      {int64_t{1}, tokens_in(data.valid(), data.split.valid), data.test ? data.test->tokens.tokens() : int64_t{0}});
  return workload;
}

}  // namespace tightfit
