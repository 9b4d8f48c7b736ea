#include "backends/cpu/arena.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <numeric>

#include "base/error.h"

namespace tightfit::cpu {
namespace {

constexpr size_t kSmallestMapping = size_t{1} << 18U;

std::byte* obtain(size_t bytes) {
  if (bytes < kSmallestMapping) {
    return static_cast<std::byte*>(std::memset(::operator new(bytes, std::align_val_t{kAlignment}), 0, bytes));
  }
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) {
    throw DoesNotFit(fmt::format("The system refused {} MiB of memory.\nUse a smaller model or a lower --max-length.",
                                 bytes >> 20U));
  }
  // A matmul walks down columns, which with small pages is a TLB miss a line.
  madvise(data, bytes, MADV_HUGEPAGE);
  return static_cast<std::byte*>(data);
}

}  // namespace

Block::Block(size_t bytes) : size_(bytes), data_(obtain(bytes)) {}

Block::~Block() {
  if (size_ < kSmallestMapping) {
    ::operator delete(data_, std::align_val_t{kAlignment});
  } else {
    munmap(data_, size_);
  }
}

Placement place(std::span<const Lifetime> tensors) {
  // Largest first, each into the lowest gap: small tensors then fill the holes.
  std::vector<size_t> order(tensors.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](size_t i) { return tensors[i].bytes; });

  Placement placement{.offsets = std::vector<size_t>(tensors.size())};
  std::vector<size_t> placed;  // by offset
  for (const size_t i : order) {
    const Lifetime& tensor = tensors[i];
    size_t offset = 0;
    for (const size_t other : placed) {
      if (tensors[other].last < tensor.first || tensors[other].first > tensor.last) continue;
      if (offset + tensor.bytes <= placement.offsets[other]) break;
      offset = std::max(offset, placement.offsets[other] + aligned(tensors[other].bytes));
    }
    placement.offsets[i] = offset;
    placement.bytes = std::max(placement.bytes, offset + aligned(tensor.bytes));
    placed.insert(std::ranges::upper_bound(placed, offset, {}, [&](size_t other) { return placement.offsets[other]; }),
                  i);
  }
  return placement;
}

}  // namespace tightfit::cpu
