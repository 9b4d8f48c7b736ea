#include "backends/cpu/arena.h"

#include <gtest/gtest.h>

#include "base/random.h"

namespace tightfit::cpu {
namespace {

TEST(Arena, TensorsThatAreAliveTogetherNeverOverlap) {
  for (uint64_t seed = 0; seed < 50; ++seed) {
    uint64_t draws = 0;
    const auto below = [&](double limit) {
      return static_cast<size_t>(uniform(stream_key(seed, "arena"), draws++) * limit);
    };
    std::vector<Lifetime> tensors(40);
    for (Lifetime& tensor : tensors) {
      tensor.first = below(30);
      tensor.last = tensor.first + below(8);
      tensor.bytes = 1 + below(1000);
    }
    const auto [offsets, bytes] = place(tensors);
    for (size_t a = 0; a < tensors.size(); ++a) {
      ASSERT_EQ(offsets[a] % kAlignment, 0);
      ASSERT_LE(offsets[a] + tensors[a].bytes, bytes);
      for (size_t b = 0; b < a; ++b) {
        const bool together = tensors[a].first <= tensors[b].last && tensors[b].first <= tensors[a].last;
        const bool overlap = offsets[a] < offsets[b] + tensors[b].bytes && offsets[b] < offsets[a] + tensors[a].bytes;
        ASSERT_FALSE(together && overlap) << "seed " << seed;
      }
    }
  }
}

TEST(Arena, ADeadTensorsMemoryIsUsedAgain) {
  const std::vector<Lifetime> chain = {{640, 0, 1}, {640, 1, 2}, {640, 2, 3}, {640, 3, 4}};
  EXPECT_EQ(place(chain).bytes, 1280);
}

}  // namespace
}  // namespace tightfit::cpu
