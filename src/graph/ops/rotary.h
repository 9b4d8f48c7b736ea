// Rotary positions. Of n frequencies, feature i of a head and feature i + n are a point, which turns with the token's
// position.
#pragma once

#include <vector>

#include "graph/ops/signature.h"

namespace tightfit::op {

// (positions) -> the cosine of position * frequency for each frequency, then the sines. The product is rounded to f32.
struct Angles {
  static constexpr const char* name = "angles";
  std::vector<float> frequencies;
  float amplitude = 1;  // multiplies the cosines and the sines
  bool operator==(const Angles&) const = default;
};

// (x, angles) -> each head of x, turned. Its derivative turns backwards.
struct Rotate {
  static constexpr const char* name = "rotate";
  bool backwards = false;
  int64_t unturned = 0;  // so many features at the end of each head stay as they are
  bool operator==(const Rotate&) const = default;
};

Types infer(const Angles& op, const Signature& in);
Types infer(const Rotate& op, const Signature& in);

void derive(const Rotate& op, const Node& node, Tape& tape);

}  // namespace tightfit::op
