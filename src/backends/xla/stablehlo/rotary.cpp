
#include "backends/xla/stablehlo/ops.h"

namespace tightfit::stablehlo {

Tensors lower(const op::Angles& op, const Operands& x) {
  const TensorType line{Element::f32, {1, std::ssize(op.frequencies)}};
  const Tensor frequencies =
      literal(*x.function, line, std::vector<double>(op.frequencies.begin(), op.frequencies.end()));
  const Tensor angles = widened(x.in[0]) * frequencies;
  const Tensor turns = concatenate(unary("cosine", angles), unary("sine", angles), 1);
  return {op.amplitude == 1 ? turns : turns * op.amplitude};
}

Tensors lower(const op::Rotate& op, const Operands& x) {
  const int64_t lines = x.in[0].dims[0];
  const int64_t half = x.in[1].dims[1] / 2;
  const int64_t size = 2 * half + op.unturned;
  const Tensor heads = reshape(widened(x.in[0]), {lines, x.in[0].dims[1] / size, size});
  const Tensor angles = reshape(x.in[1], {lines, 1, 2 * half});
  const Tensor first = slice(heads, 2, 0, half);
  const Tensor second = slice(heads, 2, half, half);
  const Tensor cosine = slice(angles, 2, 0, half);
  const Tensor sine = slice(angles, 2, half, half) * (op.backwards ? -1 : 1);
  Tensors parts = {first * cosine - second * sine, second * cosine + first * sine};
  if (op.unturned > 0) parts.push_back(slice(heads, 2, 2 * half, op.unturned));
  return {reshape(concatenate(parts, 2), x.in[0].dims)};
}

}  // namespace tightfit::stablehlo
