#include "tasks/masked_rows.h"

#include <algorithm>

#include "base/error.h"
#include "base/wording.h"
#include "graph/ops/loss.h"

namespace tightfit {

void weigh_by_masks(Example& row, std::span<float> targets) {
  row.weight = static_cast<float>(row.masked.size());
  std::ranges::fill(targets, 0.0F);
  // A row's loss is the mean of its terms, and is to be the mean over its masked tokens.
  targets[op::kCrossEntropy] = static_cast<float>(op::kWordScores) / std::max(row.weight, 1.0F);
  row.targets = targets;
}

std::span<const Example> MaskedRows::mask(const Masking& masking, Key key, std::span<const Example> rows) {
  ids_.clear();
  for (const Example& row : rows) ids_.insert(ids_.end(), row.ids.begin(), row.ids.end());
  masked_.clear();
  // The examples point into it, so it must not move.
  masked_.reserve(ids_.size());
  targets_.resize(rows.size() * op::kWordScores);
  examples_.assign(rows.begin(), rows.end());
  size_t first = 0;
  for (size_t number = 0; number < rows.size(); ++number) {
    Example& row = examples_[number];
    const std::span<int32_t> ids = std::span(ids_).subspan(first, row.ids.size());
    const size_t earlier = masked_.size();
    masking.apply(derive(key, uint64_t{row.number}), ids, masked_);
    row.ids = ids;
    row.masked = std::span(masked_).subspan(earlier);
    weigh_by_masks(row, std::span(targets_).subspan(number * op::kWordScores, op::kWordScores));
    first += ids.size();
  }
  return examples_;
}

std::span<const Example> MaskedSteps::examples(std::span<const uint32_t> rows, int64_t epoch) {
  return buffers_.at(calls_++ % 2)
      .mask(*masking_, derive(key_, static_cast<uint64_t>(epoch)), given_.gather(*data_, rows));
}

void require_words(const Dataset& table, const Masking& masking) {
  std::vector<int32_t> ids;
  for (size_t row = 0; row < table.tokens.rows(); ++row, ids.clear()) {
    table.tokens.read(row, ids);
    if (std::ranges::any_of(ids, [&](int32_t id) { return masking.may_choose(id); })) return;
  }
  refuse(
      "{}: has only special or unknown tokens, so there is nothing to mask.\nCheck that the tokenizer suits these "
      "texts.",
      table.request.path.string());
}

Key held_out_mask_key() { return stream_key(0, "held-out masks"); }

Metrics masked_metrics(std::span<const float> scores) {
  std::array<double, op::kWordScores> sums{};
  for (size_t i = 0; i < scores.size(); ++i) sums.at(i % sums.size()) += scores[i];
  const double count = sums[op::kCount];
  if (count == 0) return {};
  return {{"loss", sums[op::kCrossEntropy] / count}, {"masked_accuracy", sums[op::kHit] / count}};
}

std::string resolve_masked_metric(const std::string& name) {
  if (name.empty()) return "loss";
  if (name != "loss" && name != "masked_accuracy")
    refuse("--metric: pre-training has no {}.\nPass loss or masked_accuracy.", in_quotes(name));
  return name;
}

}  // namespace tightfit
