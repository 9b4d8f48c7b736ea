#pragma once

#include <atomic>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "ranks/mpi.h"

namespace tightfit {

// Collectives, which every rank makes in one order, from one thread at a time. A tensor is cut into a part for each
// rank, of which the last ones may be short or empty. It travels in rounds through two buffers, so that MPI's own
// memory does not grow with it.
class Channel {
 public:
  static constexpr size_t kBufferBytes = size_t{2} << 20U;

  // While `is_awaited` is false, a transfer leaves the core to the threads that compute.
  Channel(Mpi& mpi, const std::atomic<bool>& is_awaited);

  void broadcast(std::span<std::byte> bytes, int root);
  // `own` is a whole part, and may be the one in `whole`.
  void all_gather(std::span<const std::byte> own, std::span<std::byte> whole);
  // Sums are taken in the ranks' order, so every rank and every MPI gets the same bits.
  void all_reduce(std::span<float> values);
  // Adds this rank's part of the sum of all ranks' `values` to `total`, which is a whole part.
  void reduce_scatter(std::span<const float> values, std::span<float> total);

 private:
  void wait(Mpi::Request request);
  std::span<float> sum_of_own(std::span<const float> values, size_t part, size_t first);

  Mpi* mpi_;
  Mpi::Channel channel_;
  const std::atomic<bool>* is_awaited_;
  size_t ranks_;
  size_t round_floats_;  // of each part
  std::vector<float> sent_;
  std::vector<float> received_;
};

}  // namespace tightfit
