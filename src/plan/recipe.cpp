#include "plan/recipe.h"

#include <algorithm>

namespace tightfit {
namespace {

// Enough rows to fill a micro-batch with texts of eight tokens.
constexpr int64_t kPredictionRows = 256;

}  // namespace

Extents training_batch_limit(const Workload& workload, const Recipe& recipe) {
  return {std::max(workload.longest_row, std::min(workload.step_tokens, recipe.micro_batch_tokens)),
          std::min(workload.step_rows, recipe.micro_batch_tokens)};
}

Extents prediction_batch_limit(const Workload& workload, const Recipe& recipe) {
  return {std::max(workload.longest_row, recipe.micro_batch_tokens), kPredictionRows};
}

}  // namespace tightfit
