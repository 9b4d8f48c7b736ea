// Counter-based random numbers. Every draw is a pure function of a key and a counter, so there is no generator state
// to save, and a draw does not depend on how the work was cut up.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/dtype.h"

namespace tightfit {

struct Key {
  uint32_t low = 0;
  uint32_t high = 0;
  bool operator==(const Key&) const = default;
};

// Threefry-2x32 with 20 rounds, in groups of four. Back ends repeat it with these constants.
inline constexpr uint32_t kThreefryGroups = 5;
inline constexpr uint32_t kThreefryParity = 0x1bd11bdaU;
inline constexpr std::array<int, 8> kThreefryRotations = {13, 15, 26, 6, 17, 29, 16, 24};
Key threefry(Key key, Key counter);

inline Key derive(Key key, uint64_t counter) {
  return threefry(key, {static_cast<uint32_t>(counter), static_cast<uint32_t>(counter >> 32U)});
}
Key derive(Key key, std::string_view name);

// The root key of one use of the seed, such as "shuffle" or "dropout".
Key stream_key(uint64_t seed, std::string_view purpose);

// The cheap per-element mixer that follows a strong per-token key. Back ends repeat it with these constants.
inline constexpr uint32_t kMixStride = 0x9e3779b9U;
inline constexpr uint32_t kMixFirst = 0x7feb352dU;
inline constexpr uint32_t kMixSecond = 0x846ca68bU;
constexpr uint32_t mix(Key key, uint32_t element) {
  uint32_t x = key.low + element * kMixStride;
  x = (x ^ (x >> 16U)) * kMixFirst;
  x = (x ^ (x >> 15U) ^ key.high) * kMixSecond;
  return x ^ (x >> 16U);
}

// An element is dropped when its mixed bits are below this.
constexpr uint32_t drop_threshold(float rate) { return static_cast<uint32_t>(double{rate} * 4294967296.0); }

// To one of the two nearest bf16 values, with the odds that make the mean exact.
inline uint16_t round_stochastically(float value, Key key, uint32_t element) {
  if (std::isnan(value)) return float_to_bf16(value);
  return static_cast<uint16_t>((std::bit_cast<uint32_t>(value) + (mix(key, element) >> 16U)) >> 16U);
}

// In [0, 1).
double uniform(Key key, uint64_t counter);
// Elements `first`, `first + 1`, ... of the key's endless sequence of normal draws.
void fill_normal(Key key, uint64_t first, float deviation, std::span<float> out);
void shuffle(Key key, std::span<uint32_t> items);

}  // namespace tightfit
