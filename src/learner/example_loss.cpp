#include "learner/example_loss.h"

#include <algorithm>
#include <cmath>

#include "learner/target_weights.h"

namespace tightfit {
namespace {

LossKind without_focus(LossKind kind) {
  return kind == LossKind::binary_focal ? LossKind::binary_cross_entropy
         : is_softmax(kind)             ? LossKind::cross_entropy
                                        : kind;
}

void write_soft_targets(LossKind kind, std::span<const float> logits, std::span<float> targets) {
  std::ranges::copy(logits, targets.begin());
  if (kind == LossKind::binary_cross_entropy) {
    for (float& target : targets) target = 1 / (1 + std::exp(-target));
  } else if (kind == LossKind::cross_entropy) {
    const float largest = std::ranges::max(logits);
    float sum = 0;
    for (float& target : targets) sum += target = std::exp(target - largest);
    for (float& target : targets) target /= sum;
  }
}

}  // namespace

double ExampleLoss::of(const Example& row, std::span<const float> logits, double factor, std::span<float> slopes) {
  const size_t width = logits.size();
  scratch_.resize(6 * width);
  const auto part = [&](size_t number) { return std::span(scratch_).subspan(number * width, width); };
  const std::span<float> targets = part(0);
  const std::span<float> weights = part(1);
  write_targets(row, targets);
  write_weights(row, factor, weights);
  for (size_t i = 0; i < row.sequences.size() && i < width; ++i) {
    if (row.sequences[i].length == 0) weights[i] = 0;
  }
  if (row.teacher_logits.empty()) return row_loss(kind_, {logits, targets, weights}, slopes);

  const std::span<float> soft_weights = part(2);
  const std::span<float> own = part(3);
  const std::span<float> teachers = part(4);
  const std::span<float> soft_slopes = part(5);
  const auto temperature = static_cast<float>(temperature_);
  for (size_t i = 0; i < width; ++i) {
    soft_weights[i] = weights[i] * row.teacher_shares[i] * temperature * temperature;
    weights[i] *= 1 - row.teacher_shares[i];
    own[i] = logits[i] / temperature;
    teachers[i] = row.teacher_logits[i] / temperature;
  }
  double loss = row_loss(kind_, {logits, targets, weights}, slopes);
  const LossKind kind = without_focus(kind_);
  write_soft_targets(kind, teachers, targets);
  // The divergence is the cross-entropy less the teacher's own.
  loss -= row_loss(kind, {teachers, targets, soft_weights}, soft_slopes);
  loss += row_loss(kind, {own, targets, soft_weights}, soft_slopes);
  for (size_t i = 0; i < width; ++i) slopes[i] += soft_slopes[i] / temperature;
  return loss;
}

}  // namespace tightfit
