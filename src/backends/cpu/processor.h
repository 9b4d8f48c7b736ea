// What this processor can do. ONEDNN_MAX_CPU_ISA limits these answers as it limits oneDNN.
#pragma once

#include <cstdint>

namespace tightfit::cpu {

// The widths of vector at which one instruction multiplies integers and adds their products to a sum.
struct Vnni {
  bool with_avx2 = false;
  bool with_avx512 = false;
};

struct Processor {
  enum class Maker : uint8_t { amd, intel, other };
  Maker maker = Maker::other;
  unsigned family = 0;
  unsigned model = 0;
  bool avx2 = false;
  bool avx512 = false;
  Vnni vnni;
  bool bf16 = false;
};

const Processor& this_processor();

// Whether products of int16 beat those of f32. It goes by a table, so that a machine always gives the same results.
bool int16_is_faster(const Processor& processor);

}  // namespace tightfit::cpu
