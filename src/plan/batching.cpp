#include "plan/batching.h"

#include <algorithm>
#include <limits>
#include <map>

#include "base/arithmetic.h"

namespace tightfit {
namespace {

// Enough rows to fill a micro-batch of 2,048 tokens with texts of eight.
constexpr int64_t kPredictionRows = 256;
constexpr int64_t kShortRowTokens = 8;

// Half a TPU's tile, and a whole number of a GPU's.
constexpr int64_t kLineUnit = 64;
constexpr int64_t kRowUnit = 8;
constexpr int64_t kLineLengthsTried = 8;

// A rough cost of a micro-batch, in tokens. Attention makes a token of a long line dearer, and whatever the size, every
// weight is read twice and its gradient is read and written.
constexpr double kLineLengthThatDoublesCost = 2048;
constexpr double kMicroBatchOverhead = 512;
// What a second shape must save to be worth compiling.
constexpr double kSecondShapePenalty = 1.03;

// One way to batch the steps. The counts of lines are those on each device.
struct Choice {
  LineRules lines;
  int64_t few = 1;
  int64_t many = 1;
  double cost = std::numeric_limits<double>::infinity();
};

// How many steps need each count of lines on a device.
using Demand = std::map<int64_t, int64_t>;

// Rows are cheap beside tokens, so a line has room for three times as many as it holds on average.
LineRules rules_for(int64_t length, const Workload& workload) {
  const int64_t usual_rows = divide_up(length * workload.step_rows, workload.step_tokens);
  return {length, std::min({3 * usual_rows, workload.step_rows, length})};
}

double cost_of(const Choice& choice, const Demand& demand) {
  const auto length = static_cast<double>(choice.lines.length);
  const auto batch = [&](int64_t lines) {
    return static_cast<double>(lines) * length * (1 + length / kLineLengthThatDoublesCost) + kMicroBatchOverhead;
  };
  double cost = 0;
  for (const auto [lines, steps] : demand) {
    const int64_t full = lines / choice.many;
    const int64_t rest = lines % choice.many;
    const double last = rest == 0 ? 0 : batch(rest <= choice.few ? choice.few : choice.many);
    cost += static_cast<double>(steps) * (static_cast<double>(full) * batch(choice.many) + last);
  }
  return choice.few == choice.many ? cost : cost * kSecondShapePenalty;
}

Choice cheapest_shapes(const Workload& workload, int64_t micro_batch_tokens, const Traits& traits) {
  const std::vector<std::vector<int32_t>> steps = sample_of(workload);
  const int64_t shortest = least_micro_batch_tokens(workload, traits);
  const int64_t longest = std::clamp(micro_batch_tokens, shortest, 2 * shortest);
  Choice best;
  for (int64_t length = shortest; length <= longest; length += round_up(shortest / kLineLengthsTried, kLineUnit)) {
    Choice choice{rules_for(length, workload)};
    LinePacker packer(choice.lines);
    Demand demand;
    for (const std::vector<int32_t>& step : steps) {
      packer.pack(step);
      ++demand[divide_up(packer.lines(), traits.devices)];
    }
    const int64_t most = std::clamp<int64_t>(micro_batch_tokens / length, 1, demand.rbegin()->first);
    for (choice.many = 1; choice.many <= most; ++choice.many) {
      for (choice.few = 1; choice.few <= choice.many; ++choice.few) {
        choice.cost = cost_of(choice, demand);
        if (choice.cost < best.cost) best = choice;
      }
    }
  }
  return best;
}

Extents shape_of(const LineRules& rules, int64_t lines, int64_t most_rows) {
  return {lines * rules.length, round_up(std::min(lines * rules.most_rows, most_rows), kRowUnit)};
}

}  // namespace

std::vector<std::vector<int32_t>> sample_of(const Workload& workload) {
  if (!workload.sample_steps.empty()) return workload.sample_steps;
  const int64_t mean = std::min(workload.longest_row, divide_up(workload.step_tokens, workload.step_rows));
  return {std::vector(workload.step_rows, static_cast<int32_t>(mean))};
}

Capacity Batching::capacity(const Backend& backend) const {
  return {
      {backend.bucket(limit.tokens, compute), backend.bucket(limit.rows, compute)}, longest_row, lines.length, shapes};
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
  const Choice choice = cheapest_shapes(workload, micro_batch_tokens, traits);
  std::vector shapes = {shape_of(choice.lines, choice.many, workload.step_rows)};
  if (choice.few < choice.many) shapes.insert(shapes.begin(), shape_of(choice.lines, choice.few, workload.step_rows));
  return {shapes.back(), workload.longest_row, compute, choice.lines, shapes};
}

Batching prediction_batching(const Workload& workload, int64_t micro_batch_tokens, DType compute,
                             const Traits& traits) {
  if (!traits.compiles) {
    return {{std::max(workload.longest_row, micro_batch_tokens), kPredictionRows}, workload.longest_row, compute};
  }
  const int64_t length = least_micro_batch_tokens(workload, traits);
  int64_t lines = std::max<int64_t>(1, micro_batch_tokens / length);
  if (workload.prediction_tokens > 0) {
    lines = std::min(lines, divide_up(workload.prediction_tokens, length * traits.devices));
  }
  const LineRules rules{length, std::min(length / kShortRowTokens, divide_up(kPredictionRows, lines))};
  const Extents shape = shape_of(rules, lines, lines * rules.most_rows);
  return {shape, workload.longest_row, compute, rules, {shape}};
}

}  // namespace tightfit
