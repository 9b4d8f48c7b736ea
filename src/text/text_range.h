#pragma once

#include <cstdint>

namespace tightfit {

// The bytes of a text from `start` up to `end`.
struct TextRange {
  uint32_t start = 0;
  uint32_t end = 0;

  bool operator==(const TextRange&) const = default;
};

}  // namespace tightfit
