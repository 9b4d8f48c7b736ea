#include <algorithm>
#include <cmath>

#include "backends/reference/ops.h"

namespace tightfit::reference {
namespace {

std::vector<double> logits_of(const Tensor& x, int64_t line, const Tensor& table, const Tensor& bias) {
  std::vector<double> logits = bias.values;
  table.each([&](int64_t word, int64_t j) { logits[word] += x(line, j) * table(word, j); });
  return logits;
}

}  // namespace

void run(const op::WordLoss& /*op*/, const Tensors& in, Tensors& out) {
  for (int64_t line = 0; line < in[0].height; ++line) {
    const int64_t truth = in[3].integer(line, 0);
    if (truth < 0) continue;
    const std::vector<double> logits = logits_of(in[0], line, in[1], in[2]);
    const double largest = std::ranges::max(logits);
    double sum = 0;
    for (const double logit : logits) sum += std::exp(logit - largest);
    out[1](line, 0) = largest + std::log(sum);
    out[0](line, op::kCrossEntropy) = out[1](line, 0) - logits[truth];
    out[0](line, op::kHit) = logits[truth] == largest ? 1 : 0;
    out[0](line, op::kCount) = 1;
  }
}

void run(const op::WordLossGrad& /*op*/, const Tensors& in, Tensors& out) {
  const Tensor& x = in[1];
  const Tensor& table = in[2];
  for (int64_t line = 0; line < x.height; ++line) {
    const int64_t truth = in[4].integer(line, 0);
    if (truth < 0) continue;
    const std::vector<double> logits = logits_of(x, line, table, in[3]);
    for (int64_t word = 0; word < table.height; ++word) {
      const double slope =
          in[0](line, op::kCrossEntropy) * (std::exp(logits[word] - in[5](line, 0)) - (word == truth ? 1 : 0));
      out[1](0, word) += slope;
      for (int64_t j = 0; j < x.width; ++j) {
        out[0](line, j) += slope * table(word, j);
        if (out.size() == 3) out[2](word, j) += slope * x(line, j);
      }
    }
  }
}

}  // namespace tightfit::reference
