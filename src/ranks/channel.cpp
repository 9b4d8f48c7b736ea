#include "ranks/channel.h"

#include <algorithm>
#include <chrono>
#include <functional>
#include <thread>

#include "base/stopwatch.h"

namespace tightfit {
namespace {

// As much of that range as there is.
template <class T>
std::span<T> clipped(std::span<T> values, size_t first, size_t count) {
  first = std::min(first, values.size());
  return values.subspan(first, std::min(count, values.size() - first));
}

template <class T>
std::byte* bytes_of(std::vector<T>& values) {
  return reinterpret_cast<std::byte*>(values.data());
}

}  // namespace

Channel::Channel(Mpi& mpi, const std::atomic<bool>& is_awaited)
    : mpi_(&mpi),
      channel_(mpi.new_channel()),
      is_awaited_(&is_awaited),
      ranks_(mpi.size()),
      round_floats_(kBufferBytes / sizeof(float) / ranks_),
      sent_(round_floats_ * ranks_),
      received_(sent_.size()) {}

// MPI's own waiting spins, and would keep out the other threads' calls.
void Channel::wait(Mpi::Request request) {
  using namespace std::chrono_literals;
  constexpr double kEagerSeconds = 0.005;
  for (const Stopwatch waited; !mpi_->is_done(request);) {
    if (*is_awaited_ && waited.seconds() < kEagerSeconds) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(waited.seconds() < 1 ? 300us : 3000us);
    }
  }
}

void Channel::broadcast(std::span<std::byte> bytes, int root) {
  for (size_t first = 0; first < bytes.size(); first += kBufferBytes)
    wait(mpi_->start_broadcast(clipped(bytes, first, kBufferBytes), root, channel_));
}

void Channel::all_gather(std::span<const std::byte> own, std::span<std::byte> whole) {
  const size_t round_bytes = round_floats_ * sizeof(float);
  for (size_t first = 0; first < own.size(); first += round_bytes) {
    const std::span<const std::byte> piece = clipped(own, first, round_bytes);
    wait(mpi_->start_all_gather(piece, bytes_of(received_), channel_));
    for (size_t rank = 0; rank < ranks_; ++rank) {
      const std::span<std::byte> to = clipped(whole, rank * own.size() + first, piece.size());
      std::copy_n(bytes_of(received_) + rank * piece.size(), to.size(), to.begin());
    }
  }
}

// One round, from element `first` of each part. The sum is left in `sent_`.
std::span<float> Channel::sum_of_own(std::span<const float> values, size_t part, size_t first) {
  const size_t count = std::min(round_floats_, part - first);
  for (size_t rank = 0; rank < ranks_; ++rank) {
    float* to = sent_.data() + rank * count;
    std::fill(std::ranges::copy(clipped(values, rank * part + first, count), to).out, to + count, 0.0F);
  }
  wait(mpi_->start_all_to_all(bytes_of(sent_), bytes_of(received_), count * sizeof(float), channel_));
  const std::span<float> sum = std::span(sent_).first(count);
  std::copy_n(received_.begin(), count, sum.begin());
  for (size_t rank = 1; rank < ranks_; ++rank)
    std::transform(sum.begin(), sum.end(), received_.data() + rank * count, sum.begin(), std::plus());
  return sum;
}

void Channel::all_reduce(std::span<float> values) {
  for (size_t first = 0; first < values.size(); first += sent_.size()) {
    const std::span<float> round = clipped(values, first, sent_.size());
    const std::span<float> own = sum_of_own(round, (round.size() + ranks_ - 1) / ranks_, 0);
    all_gather(std::as_bytes(own), std::as_writable_bytes(round));
  }
}

void Channel::reduce_scatter(std::span<const float> values, std::span<float> total) {
  for (size_t first = 0; first < total.size(); first += round_floats_) {
    const std::span<float> sum = sum_of_own(values, total.size(), first);
    std::transform(sum.begin(), sum.end(), total.data() + first, total.data() + first, std::plus());
  }
}

}  // namespace tightfit
