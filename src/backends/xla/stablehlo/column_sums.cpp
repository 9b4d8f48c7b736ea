#include "backends/xla/stablehlo/column_sums.h"

#include <string>

#include "backends/xla/stablehlo/tensor_ops.h"

namespace tightfit::stablehlo {
namespace {

// A batch's tokens are a multiple of this.
constexpr int64_t kRunLines = 64;
// A promise's name is this and its number.
constexpr char kPromise = '?';

}  // namespace

Tensor ColumnSums::add(const Tensor& total, const Tensor& matrix, int64_t first) {
  if (total.function->products() == Products::fused) return total + sum(slice(matrix, 1, first, total.dims[1]), 0);
  const int64_t run_lines = matrix.dims[0] % kRunLines == 0 ? kRunLines : 1;
  const int64_t runs = matrix.dims[0] / run_lines;
  const Tensor partial = reshape(sum(reshape(matrix, {runs, run_lines, matrix.dims[1]}), 1), {runs, matrix.dims[1]});
  sums_.push_back({kept(total), slice(partial, 1, first, total.dims[1])});
  Tensor promise = total;
  promise.name = kPromise + std::to_string(sums_.size() - 1);
  return promise;
}

Tensor ColumnSums::kept(const Tensor& promise) {
  if (!promise.name.starts_with(kPromise)) return promise;
  const Sum& own = sums_.at(std::stoul(promise.name.substr(1)));
  if (!own.runs.name.empty()) finish(own.runs.dims[0]);
  return own.total;
}

// All the sums that wait with as many runs go side by side.
void ColumnSums::finish(int64_t height) {
  std::vector<Sum*> waiting;
  Tensors parts;
  for (Sum& one : sums_) {
    if (one.runs.name.empty() || one.runs.dims[0] != height) continue;
    waiting.push_back(&one);
    parts.push_back(one.runs);
  }
  // In memory, or the compiler would take the sums apart again.
  const Tensor all = for_slicing(parts[0].function->in_memory(sum(concatenate(parts, 1), 0)));
  int64_t first = 0;
  for (Sum* one : waiting) {
    one->total = one->total + slice(all, 1, first, one->total.dims[1]);
    one->runs.name.clear();
    first += one->total.dims[1];
  }
}

}  // namespace tightfit::stablehlo
