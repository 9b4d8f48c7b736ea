#include "graph/ops/elementwise.h"

#include "graph/tape.h"

namespace tightfit::op {
namespace {

Types same_as_both(const Signature& in) {
  in.expect_count(2);
  in.expect(1, in.floats(0));
  return {in[0]};
}

}  // namespace

Types infer(const Zeros& op, const Signature& in) {
  in.expect_count(0);
  return {op.type};
}

Types infer(const Cast& op, const Signature& in) {
  in.expect_count(1);
  in.expect(is_float(op.to), "a float type to cast to");
  return {in.floats(0).with(op.to, in[0].width)};
}

Types infer(const Add& /*op*/, const Signature& in) { return same_as_both(in); }

Types infer(const Scale& /*op*/, const Signature& in) {
  in.expect_count(1);
  return {in.floats(0)};
}

Types infer(const ScaleLines& /*op*/, const Signature& in) {
  in.expect_count(2);
  in.expect(1, in.floats(0).with(DType::f32, 1));
  return {in[0]};
}

Types infer(const Activate& /*op*/, const Signature& in) {
  in.expect_count(1);
  return {in.floats(0)};
}

Types infer(const ActivateGrad& /*op*/, const Signature& in) { return same_as_both(in); }

Types infer(const Gate& /*op*/, const Signature& in) { return same_as_both(in); }

Types infer(const GateGrad& /*op*/, const Signature& in) {
  in.expect_count(3);
  for (const size_t input : {1, 2}) in.expect(input, in.floats(0));
  return {in[0], in[0]};
}

Types infer(const DropoutKeys& /*op*/, const Signature& in) {
  in.expect_count(2);
  in.expect(0, in[0].with(DType::u32, 2));
  in.expect(1, Type::fixed(DType::u32, 1, 1));
  return {in[0]};
}

Types infer(const Dropout& op, const Signature& in) {
  in.expect_count(2);
  in.expect(1, in.floats(0).with(DType::u32, 2));
  in.expect(op.rate >= 0 && op.rate < 1, "a dropout probability from 0 to below 1");
  return {in[0]};
}

void derive(const Cast& /*op*/, const Node& node, Tape& tape) {
  const ValueId x = node.inputs[0];
  tape.add(x, tape.apply(Cast{tape.type(x).dtype}, {tape.gradient(node)}));
}

void derive(const Add& /*op*/, const Node& node, Tape& tape) {
  for (const ValueId term : node.inputs) tape.add(term, tape.gradient(node));
}

void derive(const Scale& op, const Node& node, Tape& tape) {
  tape.add(node.inputs[0], tape.apply(op, {tape.gradient(node)}));
}

void derive(const ScaleLines& op, const Node& node, Tape& tape) {
  tape.add(node.inputs[0], tape.apply(op, {tape.gradient(node), node.inputs[1]}));
}

void derive(const Activate& op, const Node& node, Tape& tape) {
  tape.add(node.inputs[0], tape.apply(ActivateGrad{op.kind}, {tape.gradient(node), node.inputs[0]}));
}

void derive(const Gate& op, const Node& node, Tape& tape) {
  const auto gradients = tape.apply_all(GateGrad{op.kind}, {tape.gradient(node), node.inputs[0], node.inputs[1]});
  for (size_t i = 0; i < gradients.size(); ++i) tape.add(node.inputs[i], gradients[i]);
}

void derive(const Dropout& op, const Node& node, Tape& tape) {
  tape.add(node.inputs[0], tape.apply(op, {tape.gradient(node), node.inputs[1]}));
}

}  // namespace tightfit::op
