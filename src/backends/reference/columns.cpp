#include "backends/reference/ops.h"

namespace tightfit::reference {

void run(const op::Split& /*op*/, const Tensors& in, Tensors& out) {
  const int64_t width = out[0].width;
  in[0].each([&](int64_t i, int64_t j) { out[j / width](i, j % width) = in[0](i, j); });
}

void run(const op::Join& /*op*/, const Tensors& in, Tensors& out) {
  const int64_t width = in[0].width;
  out[0].each([&](int64_t i, int64_t j) { out[0](i, j) = in[j / width](i, j % width); });
}

}  // namespace tightfit::reference
