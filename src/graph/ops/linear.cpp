#include "graph/ops/linear.h"

#include "graph/tape.h"

namespace tightfit::op {
namespace {

// The type that a product's operand stands for, which is f32 if it is quantised.
Type checked_operand(const Signature& in, size_t input, Layout quantised) {
  if (!is_quantised(in[input].dtype)) return in.floats(input);
  in.expect(in[input].layout == quantised, "operands that are quantised for it");
  return in[input].with(DType::f32, in[input].width);
}

// Of the first operand and a weight.
Type checked_product(const Signature& in, Layout packed = Layout::packed_for_forward) {
  const Type x = checked_operand(in, 0, Layout::left_lines);
  const Type& weight = in[1];
  in.expect(weight.extent == Extent::fixed && weight.dtype == in[0].dtype, "a fixed weight of the input's type");
  in.expect(weight.layout == (weight.dtype == DType::f32 ? Layout::plain : packed),
            "an f32 weight, or one packed for it");
  const bool forward = packed == Layout::packed_for_forward;
  Type fitting = in[0];
  fitting.width = forward ? weight.width : weight.fixed_height;
  in.expect(0, fitting);
  return x.with(x.dtype, forward ? weight.fixed_height : weight.width);
}

Type checked_arrangement(const Type& x, const Signature& in, DType to, Layout layout) {
  in.expect_count(1);
  in.expect(0, x.with(DType::f32, x.width));
  in.expect(to != DType::i8 || layout == Layout::packed_for_forward || layout == Layout::left_lines,
            "a forward pass for int8");
  Type arranged = x.with(to, x.width);
  arranged.layout = layout;
  return arranged;
}

// Likewise, for a weight in 4 bits.
Type checked_four_bit_product(const Signature& in, const FourBits& format, bool forward) {
  in.expect_count(2, 1);
  const Type x = checked_operand(in, 0, Layout::left_lines);
  in.expect(1, Type::fixed(DType::u32, in[1].fixed_height, format.words()));
  in.expect(x.width == (forward ? format.width : in[1].fixed_height), "an operand as wide as the weight's side");
  return x.with(x.dtype, forward ? in[1].fixed_height : format.width);
}

// A gradient goes straight to the stored value, and not back through its packed or quantised copy.
ValueId stored(const Tape& tape, ValueId value) {
  return tape.type(value).layout == Layout::plain ? value : tape.producer(value).inputs[0];
}

// An operand of a derivative's product, in the type of the factors of the node's own.
ValueId factor(const Node& node, Tape& tape, ValueId value, Layout layout) {
  const DType factors = tape.type(node.inputs[0]).dtype;
  return is_quantised(factors) ? tape.apply(Quantise{factors, layout}, {value}) : value;
}

void derive_bias(const Node& node, Tape& tape) {
  if (node.inputs.size() == 3 && tape.wants(node.inputs[2]))
    tape.set(node.inputs[2], tape.apply(BiasGrad{}, {tape.gradient(node), tape.total(node.inputs[2])}));
}

// `weight_operand` is called only if the input's gradient is wanted.
void derive_input(const Op& op, const Node& node, Tape& tape, const auto& weight_operand) {
  const ValueId x = stored(tape, node.inputs[0]);
  if (!tape.wants(x)) return;
  std::vector inputs = {factor(node, tape, tape.gradient(node), Layout::left_lines), weight_operand()};
  if (tape.has_gradient(x)) inputs.push_back(tape.total(x));
  tape.set(x, tape.apply(op, inputs));
}

void derive_product(const Node& node, Tape& tape) {
  const ValueId weight = stored(tape, node.inputs[1]);
  if (tape.wants(weight)) {
    tape.set(weight,
             tape.apply(LinearWeightGrad{},
                        {factor(node, tape, tape.gradient(node), Layout::left_columns),
                         factor(node, tape, stored(tape, node.inputs[0]), Layout::right_columns), tape.total(weight)}));
  }
  derive_input(LinearInputGrad{}, node, tape, [&] {
    const DType factors = tape.type(node.inputs[1]).dtype;
    return factors == DType::f32 ? weight : tape.apply(Pack{factors, Layout::packed_for_backward}, {weight});
  });
}

}  // namespace

Types infer(const Pack& op, const Signature& in) {
  in.expect(is_packed_weight(op.layout) && size_of(op.to) <= 2, "a weight's layout and a narrow type");
  return {checked_arrangement(Type::fixed(DType::f32, in[0].fixed_height, in[0].width), in, op.to, op.layout)};
}

Types infer(const Quantise& op, const Signature& in) {
  in.expect(op.layout != Layout::plain && !is_packed_weight(op.layout) && is_quantised(op.to),
            "an activation's layout and int16 or int8");
  return {checked_arrangement(in[0], in, op.to, op.layout)};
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
  const Type result = checked_product(in, Layout::packed_for_backward);
  if (in.size() == 3) in.expect(2, result);
  return {result};
}

Types infer(const FourBitLinear& op, const Signature& in) {
  const Type product = checked_four_bit_product(in, op.format, true);
  if (in.size() == 3) in.expect(2, Type::fixed(DType::f32, 1, product.width));
  return {product};
}

Types infer(const FourBitInputGrad& op, const Signature& in) {
  const Type result = checked_four_bit_product(in, op.format, false);
  if (in.size() == 3) in.expect(2, result);
  return {result};
}

Types infer(const LinearWeightGrad& /*op*/, const Signature& in) {
  in.expect_count(3);
  const Type dy = checked_operand(in, 0, Layout::left_columns);
  in.expect(
      in[0].dtype == in[1].dtype && checked_operand(in, 1, Layout::right_columns) == dy.with(dy.dtype, in[1].width),
      "two inputs of one type and height");
  in.expect(2, Type::fixed(DType::f32, in[0].width, in[1].width));
  return {in[2]};
}

Types infer(const BiasGrad& /*op*/, const Signature& in) {
  in.expect_count(2);
  in.expect(1, Type::fixed(DType::f32, 1, in.floats(0).width));
  return {in[1]};
}

void derive(const Linear& /*op*/, const Node& node, Tape& tape) {
  derive_bias(node, tape);
  derive_product(node, tape);
}

void derive(const FourBitLinear& op, const Node& node, Tape& tape) {
  derive_bias(node, tape);
  derive_input(FourBitInputGrad{op.format}, node, tape, [&] { return node.inputs[1]; });
}

void derive(const LinearAdd& /*op*/, const Node& node, Tape& tape) {
  derive_product(node, tape);
  tape.add(node.inputs[2], tape.gradient(node));
}

}  // namespace tightfit::op
