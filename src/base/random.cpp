#include "base/random.h"

#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

namespace tightfit {

Key threefry(Key key, Key counter) {
  const std::array<uint32_t, 3> schedule = {key.low, key.high, key.low ^ key.high ^ kThreefryParity};
  uint32_t a = counter.low + schedule[0];
  uint32_t b = counter.high + schedule[1];
#pragma GCC unroll 5
  for (uint32_t group = 0; group < kThreefryGroups; ++group) {
#pragma GCC unroll 4
    for (uint32_t round = 0; round < 4; ++round) {
      a += b;
      b = std::rotl(b, kThreefryRotations[group % 2 * 4 + round]) ^ a;
    }
    a += schedule[(group + 1) % 3];
    b += schedule[(group + 2) % 3] + group + 1;
  }
  return {a, b};
}

Key derive(Key key, std::string_view name) {
  for (const char letter : name) key = derive(key, uint64_t{static_cast<unsigned char>(letter)});
  return key;
}

Key stream_key(uint64_t seed, std::string_view purpose) {
  return derive(Key{static_cast<uint32_t>(seed), static_cast<uint32_t>(seed >> 32U)}, purpose);
}

double uniform(Key key, uint64_t counter) {
  const Key bits = derive(key, counter);
  return static_cast<double>((uint64_t{bits.high} << 32U | bits.low) >> 11U) * 0x1p-53;
}

void fill_normal(Key key, uint64_t first, float deviation, std::span<float> out) {
  // Box-Muller gives two draws for each counter.
  for (uint64_t pair = first / 2; 2 * pair < first + out.size(); ++pair) {
    const Key bits = derive(key, pair);
    const float radius = deviation * std::sqrt(-2 * std::log((static_cast<float>(bits.low >> 8U) + 1) * 0x1p-24F));
    const float angle = 2 * std::numbers::pi_v<float> * static_cast<float>(bits.high >> 8U) * 0x1p-24F;
    if (2 * pair >= first) out[2 * pair - first] = radius * std::cos(angle);
    if (2 * pair + 1 < first + out.size()) out[2 * pair + 1 - first] = radius * std::sin(angle);
  }
}

void shuffle(Key key, std::span<uint32_t> items) {
  for (size_t left = items.size(); left > 1; --left) {
    std::swap(items[left - 1], items[static_cast<size_t>(uniform(key, left) * static_cast<double>(left))]);
  }
}

}  // namespace tightfit
