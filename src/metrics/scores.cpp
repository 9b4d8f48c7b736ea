#include "metrics/scores.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace tightfit {

double log_sum_exp(std::span<const float> logits) {
  const double largest = std::ranges::max(logits);
  double sum = 0;
  for (const float logit : logits) sum += std::exp(logit - largest);
  return largest + std::log(sum);
}

double sigmoid(double logit) { return 1 / (1 + std::exp(-logit)); }

double yes_or_no_loss(double logit, double target) {
  return std::max(logit, 0.0) - logit * target + std::log1p(std::exp(-std::abs(logit)));
}

double score_of(Task task, double logit, double normaliser) {
  if (task == Task::regression) return logit;
  return task == Task::multiclass ? std::exp(logit - normaliser) : sigmoid(logit);
}

void scores_from_logits(const LabelScheme& labels, std::span<const float> logits, std::span<float> scores) {
  const double normaliser = labels.task == Task::multiclass ? log_sum_exp(logits) : 0;
  std::ranges::transform(logits, scores.begin(), [&](double logit) {
    return untransformed(labels.transform, static_cast<float>(score_of(labels.task, logit, normaliser)));
  });
}

void require_finite(std::span<const float> logits) {
  if (!std::ranges::all_of(logits, [](float logit) { return std::isfinite(logit); })) {
    fail("the model gives NaN or infinite outputs.\nIts training has diverged: train it with a lower --lr.");
  }
}

}  // namespace tightfit
