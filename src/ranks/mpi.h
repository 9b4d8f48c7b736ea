// The few calls of MPI that the engine makes, from a library with MPICH's ABI or Open MPI's that is loaded at run time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <string>

#include "ranks/launch.h"

namespace tightfit {

// Any thread may call it. After `new_channel`, nothing here waits for another rank but `finalize`.
class Mpi {
 public:
  // MPICH's handles are ints and Open MPI's are pointers. x86-64 passes both alike, so one type serves.
  using Handle = intptr_t;
  struct Channel {
    Handle communicator;
  };
  struct Request {
    Handle handle = 0;
  };

  // Refuses a launch that has no library which joins all its processes.
  explicit Mpi(const Launch& launch);

  int rank() const { return rank_; }
  int size() const { return size_; }
  std::string_view family() const { return is_open_mpi_ ? "Open MPI" : "MPICH's ABI"; }

  // Calls on one channel are matched in order, and never with those on another.
  Channel new_channel();
  Request start_broadcast(std::span<std::byte> bytes, int root, Channel channel);
  Request start_all_gather(std::span<const std::byte> own, std::byte* all, Channel channel);
  Request start_all_to_all(const std::byte* sent, std::byte* received, size_t bytes_each, Channel channel);
  Request start_send(std::span<const std::byte> bytes, int to, Channel channel);
  Request start_receive(std::span<std::byte> bytes, int from, Channel channel);
  // Transfers move only while some thread asks this.
  bool is_done(Request& request);

  void finalize();
  // Has the launcher end every rank, and exit with this status.
  void abort(int status);

 private:
  template <class... Arguments>
  void call(const char* function, Arguments... arguments);
  Handle constant(const char* open_mpi_symbol, Handle in_mpich) const;

  std::mutex mutex_;
  void* library_;
  bool is_open_mpi_;
  Handle world_;
  Handle byte_;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace tightfit
