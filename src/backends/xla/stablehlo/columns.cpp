#include "backends/xla/stablehlo/ops.h"

namespace tightfit::stablehlo {

Tensors lower(const op::Split& op, const Operands& x) {
  const int64_t width = x.in[0].dims[1] / op.parts;
  Tensors parts;
  for (int64_t part = 0; part < op.parts; ++part) parts.push_back(slice(x.in[0], 1, part * width, width));
  return parts;
}

Tensors lower(const op::Join& /*op*/, const Operands& x) {
  Tensor whole = x.in[0];
  for (size_t part = 1; part < x.in.size(); ++part) whole = concatenate(whole, x.in[part], 1);
  return {whole};
}

}  // namespace tightfit::stablehlo
