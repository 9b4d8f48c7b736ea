#include "backends/reference/ops.h"

namespace tightfit::reference {

void run(const op::Split& /*op*/, const Tensors& in, Tensors& out) {
  int64_t first = 0;
  for (Tensor& part : out) {
    part.each([&](int64_t i, int64_t j) { part(i, j) = in[0](i, first + j); });
    first += part.width;
  }
}

void run(const op::Join& /*op*/, const Tensors& in, Tensors& out) {
  int64_t first = 0;
  for (const Tensor& part : in) {
    part.each([&](int64_t i, int64_t j) { out[0](i, first + j) = part(i, j); });
    first += part.width;
  }
}

}  // namespace tightfit::reference
