#include "plan/batching.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "plan/shape_search.h"

namespace tightfit {
namespace {

// Enough rows to fill a micro-batch of 2,048 tokens with texts of eight.
constexpr int64_t kPredictionRows = 256;
constexpr int64_t kShortRowTokens = 8;

// Prediction's lines are the longest row's, a quarter of that, and so on down to this length.
constexpr int64_t kLeastPredictionLine = 128;
// A table of fewer micro-batches than this does not repay the compiling of shorter lines.
constexpr int64_t kBatchesWorthShorterLines = 8;

Batching in_lines(std::vector<Extents> shapes, const Workload& workload, DType compute) {
  const Extents limit = {std::ranges::max(shapes, {}, &Extents::tokens).tokens,
                         std::ranges::max(shapes, {}, &Extents::rows).rows};
  return {limit, workload.longest_row, compute, std::move(shapes)};
}

}  // namespace

std::vector<std::vector<int32_t>> sample_of(const Workload& workload) {
  if (!workload.sample_steps.empty()) return workload.sample_steps;
  const int64_t mean = std::min(workload.longest_row, divide_up(workload.step_tokens, workload.step_rows));
  return {std::vector(workload.step_rows, static_cast<int32_t>(mean))};
}

Capacity Batching::capacity(const Backend& backend) const {
  return {{backend.bucket(limit.tokens, compute), backend.bucket(limit.rows, compute)}, longest_row, shapes};
}

int64_t least_micro_batch_tokens(const Workload& workload, const Traits& traits) {
  return traits.compiles ? round_up(workload.longest_row, kLineUnit) : workload.longest_row;
}

Batching training_batching(const Workload& workload, int64_t micro_batch_tokens, DType compute, const Traits& traits) {
  if (!traits.compiles) {
    // Rows are dealt so that no device gets more than one row above the mean.
    const int64_t share = std::min(workload.step_tokens, workload.step_tokens / traits.devices + workload.longest_row);
    const Extents limit{std::max(workload.longest_row, std::min(share, micro_batch_tokens)),
                        std::min(workload.step_rows, micro_batch_tokens)};
    return {limit, workload.longest_row, compute};
  }
  return in_lines(cheapest_shapes(sample_of(workload), workload, micro_batch_tokens, traits.devices), workload,
                  compute);
}

Batching prediction_batching(const Workload& workload, int64_t micro_batch_tokens, DType compute,
                             const Traits& traits) {
  if (!traits.compiles) {
    return {{std::max(workload.longest_row, micro_batch_tokens), kPredictionRows}, workload.longest_row, compute};
  }
  const int64_t longest = least_micro_batch_tokens(workload, traits);
  int64_t lines = std::max<int64_t>(1, micro_batch_tokens / longest);
  bool is_large = true;
  if (workload.prediction_tokens > 0) {
    const int64_t all_lines = divide_up(workload.prediction_tokens, longest * traits.devices);
    is_large = all_lines >= kBatchesWorthShorterLines * lines;
    lines = std::min(lines, all_lines);
  }
  const int64_t tokens = lines * longest;
  const int64_t rows = round_up(std::min(tokens / kShortRowTokens, kPredictionRows), kRowUnit);
  std::vector<Extents> shapes = {{tokens, rows, longest}};
  while (is_large && shapes.front().line_length > 2 * kLeastPredictionLine) {
    const int64_t length = round_up(std::max(kLeastPredictionLine, shapes.front().line_length / 4), kLineUnit);
    shapes.insert(shapes.begin(), {tokens / length * length, rows, length});
  }
  return in_lines(std::move(shapes), workload, compute);
}

}  // namespace tightfit
