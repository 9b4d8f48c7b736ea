#pragma once

#include <span>

#include "data/labels/task.h"

namespace tightfit {

double log_sum_exp(std::span<const float> logits);
double sigmoid(double logit);
// The binary cross-entropy.
double yes_or_no_loss(double logit, double target);

// `normaliser` is the row's `log_sum_exp`, which only a multiclass task reads. A regression stays on its training
// scale.
double score_of(Task task, double logit, double normaliser);
// Turns one row's logits into probabilities, or into a regression's values in the labels' own unit.
void scores_from_logits(const LabelScheme& labels, std::span<const float> logits, std::span<float> scores);

// Stops a job whose model gave NaN or an infinity, which no metric or file should pass on.
void require_finite(std::span<const float> logits);

}  // namespace tightfit
