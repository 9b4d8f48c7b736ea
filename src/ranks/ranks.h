#pragma once

#include <atomic>
#include <future>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "base/worker.h"
#include "ranks/channel.h"
#include "ranks/watch.h"

namespace tightfit {

// The processes that one launcher has started. All make the same calls in the same order, from their main threads.
class Ranks {
 public:
  // What MPI and the channels take of a rank's memory.
  static constexpr size_t kHostBytes = size_t{64} << 20U;

  // Joins them if there are any, for the rest of the process's life. `show_error` may be called from any thread.
  static Ranks* join(const Watch::ShowError& show_error);
  // Null for a process that is alone.
  static Ranks* joined();

  int rank() const { return mpi_.rank(); }
  int size() const { return mpi_.size(); }
  bool is_first() const { return rank() == 0; }
  std::string_view mpi_family() const { return mpi_.family(); }
  // Such as "rank 2 (node17)".
  const std::string& name_of(size_t rank) const { return names_.at(rank); }
  Watch& watch() { return watch_; }

  Channel& channel() { return waited_for_; }
  // Each rank's text.
  std::vector<std::string> gather(std::string_view own);
  template <class T>
    requires std::is_trivially_copyable_v<T>
  void broadcast(T& value) {
    channel().broadcast(std::as_writable_bytes(std::span(&value, 1)), 0);
  }
  template <class Sequence>
  void broadcast_all(Sequence& values, int root = 0) {
    size_t count = values.size();
    channel().broadcast(std::as_writable_bytes(std::span(&count, 1)), root);
    values.resize(count);
    channel().broadcast(std::as_writable_bytes(std::span(values)), root);
  }
  // Refuses ranks that differ in `what`.
  void require_same(std::string_view what, std::string_view own);

  // These go on beside the caller, one after another, and own their memory until they are waited for.
  std::future<void> start_all_reduce(std::span<float> values);
  std::future<void> start_reduce_scatter(std::span<const float> values, std::span<float> total);
  void wait(std::future<void> transfer);

 private:
  Ranks(const Launch& launch, const Watch::ShowError& show_error);
  std::vector<std::string> gather_names();

  Mpi mpi_;
  const std::atomic<bool> always_ = true;
  std::atomic<bool> is_waiting_ = false;
  Channel waited_for_;
  Channel in_background_;
  std::vector<std::string> names_;
  Watch watch_;
  Worker worker_;
};

// Whether this process leaves printing and writing to another.
bool is_later_rank();

}  // namespace tightfit
