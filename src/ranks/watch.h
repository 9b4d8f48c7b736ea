#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "ranks/key_values.h"
#include "ranks/mailbox.h"

namespace tightfit {

// Sees to it that the ranks end together, and that one of them says why. Rank 0 keeps in touch with every other, on
// threads of its own, so a rank that is only busy is not silent.
class Watch {
 public:
  // Short, since under some launchers a killed rank is only a silent one.
  static constexpr double kDefaultTimeout = 20;
  static constexpr double kLeastTimeout = 2;

  using ShowError = std::function<void(std::string_view message)>;

  // `names` has one for each rank.
  Watch(Mpi& mpi, std::vector<std::string> names, ShowError show_error);

  KeyValues& key_values() { return key_values_; }
  double timeout() const { return timeout_; }
  void set_timeout(double seconds) { timeout_ = seconds; }

  // The last call. Rank 0 alone calls `show`, which gives the final status. It returns only if that is 0.
  void conclude(int status, std::string_view error, const std::function<int()>& show);

 private:
  struct Peer {
    std::atomic<int> silent_ticks = 0;
    std::atomic<bool> has_left = false;
  };

  bool is_first() const { return mpi_->rank() == 0; }
  void tell_peers(Letter::Kind kind);
  bool all_have_left() const;
  void listen();
  void handle(const Letter& letter);
  void count_silence(const std::stop_token& stop);
  void claim_the_last_word();
  [[noreturn]] void end_all(int status);
  [[noreturn]] void end_with(std::string_view message);

  Mpi* mpi_;
  std::vector<std::string> names_;
  ShowError show_error_;
  Mailbox mailbox_;
  KeyValues key_values_;
  std::vector<Peer> peers_;  // by rank
  std::atomic<double> timeout_ = kDefaultTimeout;
  std::atomic<bool> is_finished_ = false;
  std::atomic_flag has_spoken_;
  std::jthread listener_;
  std::jthread clock_;  // apart, since a call into MPI may never return
};

}  // namespace tightfit
