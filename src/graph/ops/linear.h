// A weight is [outputs, inputs], as in PyTorch. It is read as it is stored, or through `Pack` in a narrower type.
#pragma once

#include <array>

#include "base/four_bits.h"
#include "graph/ops/signature.h"

namespace tightfit::op {

// (weight) -> the weight, cast and arranged for a matmul. The schedule may move these into calls of their own.
struct Pack {
  static constexpr const char* name = "pack";
  DType to;
  Layout layout;
  bool operator==(const Pack&) const = default;
};

// (x) -> x rounded to integers with their scales, and arranged for a matmul. A product whose weight is packed as
// integers takes its other operands through this, and gives f32.
struct Quantise {
  static constexpr const char* name = "quantise";
  DType to;
  Layout layout;
  bool operator==(const Quantise&) const = default;
};

// (x, weight[, bias]) -> x weight' + bias
struct Linear {
  static constexpr const char* name = "linear";
  bool operator==(const Linear&) const = default;
};

// (x, weight, total) -> total + x weight'
struct LinearAdd {
  static constexpr const char* name = "linear_add";
  static constexpr std::array updates = {Update{2, 0}};
  bool operator==(const LinearAdd&) const = default;
};

// (dy, weight[, total]) -> total + dy weight
struct LinearInputGrad {
  static constexpr const char* name = "linear_input_grad";
  static constexpr std::array updates = {Update{2, 0}};
  bool operator==(const LinearInputGrad&) const = default;
};

// Like `Linear`, for a frozen weight that is held in 4 bits.
struct FourBitLinear {
  static constexpr const char* name = "four_bit_linear";
  FourBits format;
  bool operator==(const FourBitLinear&) const = default;
};

// Like `LinearInputGrad`, for such a weight.
struct FourBitInputGrad {
  static constexpr const char* name = "four_bit_input_grad";
  static constexpr std::array updates = {Update{2, 0}};
  FourBits format;
  bool operator==(const FourBitInputGrad&) const = default;
};

// (dy, x, total) -> total + dy' x
struct LinearWeightGrad {
  static constexpr const char* name = "linear_weight_grad";
  static constexpr std::array updates = {Update{2, 0}};
  bool operator==(const LinearWeightGrad&) const = default;
};

// (dy, total) -> total + the sum of dy's lines
struct BiasGrad {
  static constexpr const char* name = "bias_grad";
  static constexpr std::array updates = {Update{1, 0}};
  bool operator==(const BiasGrad&) const = default;
};

Types infer(const Pack& op, const Signature& in);
Types infer(const Quantise& op, const Signature& in);
Types infer(const Linear& op, const Signature& in);
Types infer(const LinearAdd& op, const Signature& in);
Types infer(const LinearInputGrad& op, const Signature& in);
Types infer(const FourBitLinear& op, const Signature& in);
Types infer(const FourBitInputGrad& op, const Signature& in);
Types infer(const LinearWeightGrad& op, const Signature& in);
Types infer(const BiasGrad& op, const Signature& in);

void derive(const Linear& op, const Node& node, Tape& tape);
void derive(const LinearAdd& op, const Node& node, Tape& tape);
void derive(const FourBitLinear& op, const Node& node, Tape& tape);

}  // namespace tightfit::op
