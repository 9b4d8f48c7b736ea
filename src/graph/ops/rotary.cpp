#include "graph/ops/rotary.h"

#include "graph/tape.h"

namespace tightfit::op {

Types infer(const Angles& op, const Signature& in) {
  in.expect_count(1);
  in.expect(0, in[0].with(DType::i32, 1));
  return {in[0].with(DType::f32, 2 * std::ssize(op.frequencies))};
}

Types infer(const Rotate& op, const Signature& in) {
  in.expect_count(2);
  in.expect(1, in.floats(0).with(DType::f32, in[1].width));
  in.expect(in[1].width % 2 == 0 && op.unturned >= 0 && in[0].width % (in[1].width + op.unturned) == 0,
            "whole heads that turn in pairs");
  return {in[0]};
}

void derive(const Rotate& op, const Node& node, Tape& tape) {
  tape.add(node.inputs[0], tape.apply(Rotate{!op.backwards, op.unturned}, {tape.gradient(node), node.inputs[1]}));
}

}  // namespace tightfit::op
