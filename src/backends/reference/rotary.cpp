#include <cmath>

#include "backends/reference/ops.h"

namespace tightfit::reference {

void run(const op::Angles& op, const Tensors& in, Tensors& out) {
  const int64_t half = std::ssize(op.frequencies);
  out[0].each([&](int64_t i, int64_t j) {
    const double angle = static_cast<float>(in[0](i, 0)) * op.frequencies[j % half];
    out[0](i, j) = op.amplitude * (j < half ? std::cos(angle) : std::sin(angle));
  });
}

void run(const op::Rotate& op, const Tensors& in, Tensors& out) {
  const Tensor& x = in[0];
  const int64_t half = in[1].width / 2;
  x.each([&](int64_t i, int64_t j) {
    const int64_t feature = j % (2 * half + op.unturned);
    out[0](i, j) = x(i, j);
    if (feature >= 2 * half) return;
    const double across = feature < half ? -x(i, j + half) : x(i, j - half);
    out[0](i, j) =
        x(i, j) * in[1](i, feature % half) + (op.backwards ? -across : across) * in[1](i, half + feature % half);
  });
}

}  // namespace tightfit::reference
