#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace tightfit::cpu {

inline constexpr size_t kAlignment = 64;
constexpr size_t aligned(size_t bytes) { return (bytes + kAlignment - 1) / kAlignment * kAlignment; }

// Zero-filled, aligned memory. A large block comes straight from the system, so it is resident only where touched,
// and all returns when it is freed.
class Block {
 public:
  explicit Block(size_t bytes);
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block();

  std::byte* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  size_t size_;
  std::byte* data_;
};

// A tensor that is needed from one time to another, both included.
struct Lifetime {
  size_t bytes = 0;
  size_t first = 0;
  size_t last = 0;
};

struct Placement {
  std::vector<size_t> offsets;
  size_t bytes = 0;
};

// Gives aligned offsets at which no two tensors that are alive together overlap.
Placement place(std::span<const Lifetime> tensors);

}  // namespace tightfit::cpu
