#include "backends/xla/stablehlo/ops.h"

namespace tightfit::stablehlo {

Tensors lower(const op::Split& op, const Operands& x) {
  Tensors parts;
  int64_t first = 0;
  for (const int64_t width : op.widths) {
    parts.push_back(slice(x.in[0], 1, first, width));
    first += width;
  }
  return parts;
}

Tensors lower(const op::Join& /*op*/, const Operands& x) { return {concatenate(x.in, 1)}; }

}  // namespace tightfit::stablehlo
