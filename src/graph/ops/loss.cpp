#include "graph/ops/loss.h"

namespace tightfit::op {

Types infer(const Loss& /*op*/, const Signature& in) {
  in.expect_count(4);
  for (const size_t input : {0, 1, 2}) in.expect(input, Type::per_row(DType::f32, in[0].width));
  in.expect(3, Type::fixed(DType::f32, 1, 1));
  return {in[3], in[0]};
}

}  // namespace tightfit::op
