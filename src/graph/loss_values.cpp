#include "graph/loss_values.h"

#include <algorithm>
#include <cmath>

namespace tightfit {
namespace {

// What it costs to have given the true class this probability.
struct Surprise {
  double loss;
  double pull;  // minus its slope by the probability's logarithm
};

Surprise surprise(double log_p, bool focal) {
  if (!focal) return {-log_p, 1};
  const double miss = -std::expm1(log_p);
  return {-miss * miss * log_p, miss * (miss - 2 * std::exp(log_p) * log_p)};
}

double log_sigmoid(double z) { return std::min(z, 0.0) - std::log1p(std::exp(-std::abs(z))); }

LossTerm yes_or_no(double z, double y, bool focal) {
  const double log_yes = log_sigmoid(z);
  const double log_no = log_sigmoid(-z);
  const Surprise yes = surprise(log_yes, focal);
  const Surprise no = surprise(log_no, focal);
  return {y * yes.loss + (1 - y) * no.loss, (1 - y) * no.pull * std::exp(log_yes) - y * yes.pull * std::exp(log_no)};
}

double softmax_loss(const LossRow& row, bool focal, std::span<float> gradient) {
  const double largest = std::ranges::max(row.logits);
  double sum = 0;
  for (const float logit : row.logits) sum += std::exp(logit - largest);
  const double log_sum = largest + std::log(sum);
  const auto weighted = [&](size_t i) {
    const double share = double{row.weights[i]} * row.targets[i];
    const Surprise own = surprise(row.logits[i] - log_sum, focal);
    return Surprise{share * own.loss, share * own.pull};
  };
  Surprise total{};
  for (size_t i = 0; i < row.logits.size(); ++i) {
    const Surprise own = weighted(i);
    total = {total.loss + own.loss, total.pull + own.pull};
  }
  for (size_t i = 0; i < row.logits.size(); ++i)
    gradient[i] = static_cast<float>(total.pull * std::exp(row.logits[i] - log_sum) - weighted(i).pull);
  return total.loss;
}

}  // namespace

LossTerm loss_term(LossKind kind, double logit, double target) {
  if (kind == LossKind::given) return {logit * target, target};
  const double error = logit - target;
  if (kind == LossKind::squared_error) return {error * error, 2 * error};
  if (kind == LossKind::absolute_error) return {std::abs(error), error == 0 ? 0 : std::copysign(1.0, error)};
  if (kind != LossKind::huber) return yes_or_no(logit, target, kind == LossKind::binary_focal);
  const double slope = std::clamp(error, -1.0, 1.0);
  return {slope * (error - slope / 2), slope};
}

double row_loss(LossKind kind, const LossRow& row, std::span<float> gradient) {
  if (is_softmax(kind)) return softmax_loss(row, kind == LossKind::softmax_focal, gradient);
  double loss = 0;
  for (size_t i = 0; i < row.logits.size(); ++i) {
    const double share = row.weights[i] / static_cast<double>(row.logits.size());
    const LossTerm term = loss_term(kind, row.logits[i], row.targets[i]);
    loss += share * term.loss;
    gradient[i] = static_cast<float>(share * term.slope);
  }
  return loss;
}

}  // namespace tightfit
