#pragma once

#include <cstdint>

namespace tightfit {

// What the backward pass computes again, so that the forward pass need not keep it.
enum class Recompute : uint8_t {
  nothing,
  cheap,      // norms and activations
  everything  // only the stage's inputs are kept
};

}  // namespace tightfit
