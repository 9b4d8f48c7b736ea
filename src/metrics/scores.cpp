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

size_t place_of_largest(std::span<const float> logits) {
  return static_cast<size_t>(std::ranges::max_element(logits) - logits.begin());
}

double score_of(OutputActivation activation, double logit, double normaliser) {
  if (activation == OutputActivation::identity) return logit;
  return activation == OutputActivation::softmax ? std::exp(logit - normaliser) : sigmoid(logit);
}

void require_finite(std::span<const float> logits) {
  if (!std::ranges::all_of(logits, [](float logit) { return std::isfinite(logit); })) {
    fail("the model gives NaN or infinite outputs.\nIts training has diverged: train it with a lower --lr.");
  }
}

}  // namespace tightfit
