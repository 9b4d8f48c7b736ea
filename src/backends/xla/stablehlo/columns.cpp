#include "backends/xla/stablehlo/ops.h"

namespace tightfit::stablehlo {

Tensors lower(const op::Split& op, const Operands& x) {
  const int64_t width = x.in[0].dims[1] / op.parts;
  Tensors parts;
  for (int64_t part = 0; part < op.parts; ++part) parts.push_back(slice(x.in[0], 1, part * width, width));
  return parts;
}

Tensors lower(const op::Join& /*op*/, const Operands& x) { return {concatenate(x.in, 1)}; }

}  // namespace tightfit::stablehlo
