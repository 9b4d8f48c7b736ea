#include "graph/ops/linear.h"

#include "graph/tape.h"

namespace tightfit::op {
namespace {

const Type& checked_weight(const Signature& in, Layout packed) {
  const Type& weight = in[1];
  in.expect(weight.extent == Extent::fixed && weight.dtype == in.floats(0).dtype, "a fixed weight of the input's type");
  in.expect(weight.layout == (weight.dtype == DType::f32 ? Layout::plain : packed),
            "an f32 weight, or one packed for it");
  return weight;
}

Type checked_product(const Signature& in) {
  const Type& weight = checked_weight(in, Layout::packed_for_forward);
  in.expect(0, in[0].with(weight.dtype, weight.width));
  return in[0].with(weight.dtype, weight.fixed_height);
}

void derive_product(const Node& node, Tape& tape) {
  const ValueId dy = tape.gradient(node);
  const ValueId x = node.inputs[0];
  // The gradient goes straight to the stored weight, in f32, and not back through its packed copy.
  const bool packed = tape.type(node.inputs[1]).layout != Layout::plain;
  const ValueId weight = packed ? tape.producer(node.inputs[1]).inputs[0] : node.inputs[1];

  if (tape.wants(weight)) tape.set(weight, tape.apply(LinearWeightGrad{}, {dy, x, tape.total(weight)}));
  if (tape.wants(x)) {
    std::vector inputs = {dy, weight};
    if (packed) inputs[1] = tape.apply(Pack{tape.type(x).dtype, Layout::packed_for_backward}, {weight});
    if (tape.has_gradient(x)) inputs.push_back(tape.total(x));
    tape.set(x, tape.apply(LinearInputGrad{}, inputs));
  }
}

}  // namespace

Types infer(const Pack& op, const Signature& in) {
  in.expect_count(1);
  in.expect(0, Type::fixed(DType::f32, in[0].fixed_height, in[0].width));
  in.expect(op.layout != Layout::plain && size_of(op.to) == 2, "a packed layout and a 16-bit type");
  Type packed = in[0].with(op.to, in[0].width);
  packed.layout = op.layout;
  return {packed};
}

Types infer(const Linear& /*op*/, const Signature& in) {
  in.expect_count(2, 1);
  const Type product = checked_product(in);
  if (in.size() == 3) in.expect(2, Type::fixed(DType::f32, 1, product.width));
  return {product};
}

Types infer(const LinearAdd& /*op*/, const Signature& in) {
  in.expect_count(3);
  in.expect(2, checked_product(in));
  return {in[2]};
}

Types infer(const LinearInputGrad& /*op*/, const Signature& in) {
  in.expect_count(2, 1);
  const Type& weight = checked_weight(in, Layout::packed_for_backward);
  in.expect(0, in[0].with(weight.dtype, weight.fixed_height));
  const Type result = in[0].with(weight.dtype, weight.width);
  if (in.size() == 3) in.expect(2, result);
  return {result};
}

Types infer(const LinearWeightGrad& /*op*/, const Signature& in) {
  in.expect_count(3);
  in.expect(1, in.floats(0).with(in[0].dtype, in[1].width));
  in.expect(2, Type::fixed(DType::f32, in[0].width, in[1].width));
  return {in[2]};
}

Types infer(const BiasGrad& /*op*/, const Signature& in) {
  in.expect_count(2);
  in.expect(1, Type::fixed(DType::f32, 1, in.floats(0).width));
  return {in[1]};
}

void derive(const Linear& /*op*/, const Node& node, Tape& tape) {
  if (node.inputs.size() == 3 && tape.wants(node.inputs[2])) {
    tape.set(node.inputs[2], tape.apply(BiasGrad{}, {tape.gradient(node), tape.total(node.inputs[2])}));
  }
  derive_product(node, tape);
}

void derive(const LinearAdd& /*op*/, const Node& node, Tape& tape) {
  derive_product(node, tape);
  tape.add(node.inputs[2], tape.gradient(node));
}

}  // namespace tightfit::op
