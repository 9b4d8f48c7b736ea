#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ranks/mpi.h"

namespace tightfit {

struct Letter {
  enum class Kind : int32_t { heartbeat, stop, fault, entry, farewell };
  Kind kind;
  int32_t from;
  std::string text;
};

// Messages between rank 0 and each other rank, which nobody waits for. Those from one rank come in order, and end with
// its farewell. Any thread may send, and one receives.
class Mailbox {
 public:
  explicit Mailbox(Mpi& mpi);

  const std::vector<int>& peers() const { return peers_; }
  void send(int to, Letter::Kind kind, std::string_view text = {});
  std::optional<Letter> receive();
  // Whether all that was sent has left.
  bool flush();

 private:
  struct Page {
    Letter::Kind kind;
    uint32_t length;
    bool is_last;
    std::array<char, 1000> text;
  };
  struct Leaving {
    Page page;
    Mpi::Request request;
  };

  struct Arriving {
    Page page;
    std::optional<Mpi::Request> request;
    std::string text;  // of the letter's earlier pages
  };

  void await_page(size_t peer);

  Mpi* mpi_;
  Mpi::Channel channel_;
  std::vector<int> peers_;
  std::vector<Arriving> arriving_;  // from each of those
  std::mutex mutex_;
  std::deque<Leaving> leaving_;
};

}  // namespace tightfit
