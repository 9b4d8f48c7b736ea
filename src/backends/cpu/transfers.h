#pragma once

#include <deque>
#include <future>
#include <span>

#include "backends/cpu/kernels/matrix.h"
#include "runtime/program.h"

namespace tightfit::cpu {

// Collectives among ranks, each of which is one device. A sum goes on in the background until an op needs its memory,
// so a block's gradients travel while the next block computes.
class Transfers {
 public:
  // Room for what one of the program's calls sends to be summed, within a limit.
  static size_t outbox_bytes(const Program& program);

  explicit Transfers(Ranks& ranks) : ranks_(&ranks) {}
  Transfers(const Transfers&) = delete;
  Transfers& operator=(const Transfers&) = delete;
  ~Transfers();

  int64_t rank() const;
  int64_t size() const;
  void use_outbox(std::span<std::byte> outbox) { outbox_ = outbox; }

  void all_gather(const Matrix& shard, const Matrix& whole);
  void start_all_reduce(const Matrix& x);
  void start_reduce_scatter(Matrix x, const Matrix& total);
  // Waits for those that read or write any of this memory.
  void clear(std::span<const std::byte> memory);
  void finish() { finish_first(pending_.size()); }

 private:
  struct Pending {
    std::future<void> transfer;
    Matrix read;
    Matrix written;
  };

  void finish_first(size_t count);

  Ranks* ranks_;
  std::span<std::byte> outbox_;
  size_t outbox_used_ = 0;
  std::deque<Pending> pending_;
};

}  // namespace tightfit::cpu
