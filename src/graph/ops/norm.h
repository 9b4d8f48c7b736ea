#pragma once

#include <array>

#include "graph/ops/signature.h"

namespace tightfit::op {

// (x, scale, shift) -> (x - mean) / sqrt(variance + epsilon) * scale + shift, for each line
struct LayerNorm {
  static constexpr const char* name = "layer_norm";
  float epsilon;
  bool operator==(const LayerNorm&) const = default;
};

// (dy, x, scale, scale's total, shift's total) -> (dx, scale's total, shift's total)
struct LayerNormGrad {
  static constexpr const char* name = "layer_norm_grad";
  static constexpr std::array updates = {Update{3, 1}, Update{4, 2}};
  float epsilon;
  bool operator==(const LayerNormGrad&) const = default;
};

// (x, scale) -> x / sqrt(mean of the squares + epsilon) * (offset + scale), for each run of as many columns as the
// scale has
struct RmsNorm {
  static constexpr const char* name = "rms_norm";
  float epsilon;
  float offset = 0;
  bool operator==(const RmsNorm&) const = default;
};

// (dy, x, scale, scale's total) -> (dx, scale's total)
struct RmsNormGrad {
  static constexpr const char* name = "rms_norm_grad";
  static constexpr std::array updates = {Update{3, 1}};
  RmsNorm forward;
  bool operator==(const RmsNormGrad&) const = default;
};

Types infer(const LayerNorm& op, const Signature& in);
Types infer(const LayerNormGrad& op, const Signature& in);
Types infer(const RmsNorm& op, const Signature& in);
Types infer(const RmsNormGrad& op, const Signature& in);

void derive(const LayerNorm& op, const Node& node, Tape& tape);
void derive(const RmsNorm& op, const Node& node, Tape& tape);

}  // namespace tightfit::op
