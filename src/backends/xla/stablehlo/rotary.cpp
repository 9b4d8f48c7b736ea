
#include "backends/xla/stablehlo/ops.h"

namespace tightfit::stablehlo {

Tensors lower(const op::Angles& op, const Operands& x) {
  const TensorType line{Element::f32, {1, std::ssize(op.frequencies)}};
  const Tensor frequencies =
      literal(*x.function, line, std::vector<double>(op.frequencies.begin(), op.frequencies.end()));
  const Tensor angles = widened(x.in[0]) * frequencies;
  return {concatenate(unary("cosine", angles), unary("sine", angles), 1)};
}

Tensors lower(const op::Rotate& op, const Operands& x) {
  const int64_t lines = x.in[0].dims[0];
  const int64_t size = x.in[1].dims[1];
  const auto half = [&](const Tensor& heads, int64_t which) {
    return slice(reshape(widened(heads), {lines, heads.dims[1] / size, size}), 2, which * size / 2, size / 2);
  };
  const Tensor first = half(x.in[0], 0);
  const Tensor second = half(x.in[0], 1);
  const Tensor cosine = half(x.in[1], 0);
  const Tensor sine = half(x.in[1], 1) * (op.backwards ? -1 : 1);
  return {reshape(concatenate(first * cosine - second * sine, second * cosine + first * sine, 2), x.in[0].dims)};
}

}  // namespace tightfit::stablehlo
