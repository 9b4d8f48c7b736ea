#pragma once

#include <array>
#include <cstdint>

#include "graph/ops/signature.h"

namespace tightfit {

inline const Type kKeyType = Type::fixed(DType::u32, 1, 2);

namespace op {

// (x, key) -> x in bf16, each element through `round_stochastically`
struct RoundStochastically {
  static constexpr const char* name = "round_stochastically";
  bool operator==(const RoundStochastically&) const = default;
};

// (x, total) -> total + the sum of x's squares
struct SquaredNorm {
  static constexpr const char* name = "squared_norm";
  static constexpr std::array updates = {Update{1, 0}};
  bool operator==(const SquaredNorm&) const = default;
};

// Keeps the clip factor finite at a norm of zero. The value is PyTorch's.
inline constexpr double kClipEpsilon = 1e-6;

// The columns of an optimizer's rates, which hold all that changes from step to step.
enum Rate : uint8_t {
  kDecay,             // what a decaying weight is multiplied by
  kStepSize,          // the learning rate over the first bias correction
  kSecondCorrection,  // one over the root of the second bias correction
  kUnscale,           // one over the loss scale
  kLearningRate,      // for LAMB, in place of the first two, as is the next
  kFirstCorrection,   // one over the first bias correction
  kAverageShare,      // the weight's share in the next moving average
  kRateCount
};

// (weight, gradient, first moment, second moment, rates, all gradients' squared norm, key) -> the first four, after one
// clipped step. The gradient comes back as zeros, ready for the next step. A norm that is not finite leaves the weight
// and the moments as they were. In bf16 the step is computed in f32, and rounded stochastically by the key.
struct AdamW {
  static constexpr const char* name = "adamw";
  static constexpr std::array updates = {Update{0, 0}, Update{1, 1}, Update{2, 2}, Update{3, 3}};
  double beta1;
  double beta2;
  double epsilon;
  bool decays;
  double clip;  // 0 is off
  bool operator==(const AdamW&) const = default;
};

// Of a whole tensor under LAMB: the squared norms of its weight and of its update.
inline const Type kLambNormsType = Type::fixed(DType::f32, 1, 2);

// (AdamW's inputs, norms) -> as AdamW. The update is Adam's direction plus `weight_decay` times the weight, and the
// step is that times the rate and the trust ratio: the weight's norm over the update's, or 1 where either is 0.
struct Lamb {
  static constexpr const char* name = "lamb";
  static constexpr std::array updates = AdamW::updates;
  double beta1;
  double beta2;
  double epsilon;
  double weight_decay;
  double clip;  // 0 is off
  bool operator==(const Lamb&) const = default;
};

// (AdamW's inputs but the key, norms) -> norms + those that `step` needs of this part of a tensor. It changes no state,
// so the parts may be pieces or shards. It adds nothing if the gradients' norm is not finite.
struct LambNorms {
  static constexpr const char* name = "lamb_norms";
  static constexpr std::array updates = {Update{6, 0}};
  Lamb step;
  bool operator==(const LambNorms&) const = default;
};

// (average, weight, rates, all gradients' squared norm, key) -> the average, moved toward the weight. A norm that is
// not finite leaves it as it was, and bf16 is rounded as in AdamW.
struct MovingAverage {
  static constexpr const char* name = "moving_average";
  static constexpr std::array updates = {Update{0, 0}};
  bool operator==(const MovingAverage&) const = default;
};

Types infer(const RoundStochastically& op, const Signature& in);
Types infer(const SquaredNorm& op, const Signature& in);
Types infer(const AdamW& op, const Signature& in);
Types infer(const Lamb& op, const Signature& in);
Types infer(const LambNorms& op, const Signature& in);
Types infer(const MovingAverage& op, const Signature& in);

}  // namespace op
}  // namespace tightfit
