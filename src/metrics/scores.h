// Turns logits into probabilities.
#pragma once

#include <cstdint>
#include <span>

namespace tightfit {

double log_sum_exp(std::span<const float> logits);
double sigmoid(double logit);
// Computes the binary cross-entropy.
double yes_or_no_loss(double logit, double target);

size_t place_of_largest(std::span<const float> logits);

// This function turns a model's logits into its scores.
enum class OutputActivation : uint8_t { identity, sigmoid, softmax };
// `normaliser` is the row's `log_sum_exp`, which only a softmax reads.
double score_of(OutputActivation activation, double logit, double normaliser);

// Stops a job whose model gave NaN or an infinity, which no metric or file should pass on.
void require_finite(std::span<const float> logits);

}  // namespace tightfit
