#include "ranks/watch.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/sizes.h"
#include "base/stop.h"
#include "tightfit/tightfit.h"

namespace tightfit {
namespace {

using namespace std::chrono_literals;
using Kind = Letter::Kind;

constexpr std::chrono::duration<double> kTick = 20ms;
constexpr int kTicksBetweenHeartbeats = 20;
// A fault that all ranks have, such as a wrong flag, is best told as rank 0's own.
constexpr auto kTimeForOwnFault = 1s;
// So that rank 0 speaks first if it can, and else rank 1.
constexpr double kFurtherSeconds = 2;

}  // namespace

Watch::Watch(Mpi& mpi, std::vector<std::string> names, ShowError show_error)
    : mpi_(&mpi),
      names_(std::move(names)),
      show_error_(std::move(show_error)),
      mailbox_(mpi),
      key_values_(mpi, mailbox_),
      peers_(mpi.size()) {
  listener_ = std::jthread([this] { listen(); });
  clock_ = std::jthread([this](const std::stop_token& stop) { count_silence(stop); });
}

void Watch::conclude(int status, std::string_view error, const std::function<int()>& show) try {
  if (is_first()) {
    claim_the_last_word();
    if (const int shown = show(); shown != 0) end_all(shown);
    has_spoken_.clear();
  } else if (status != 0) {
    mailbox_.send(0, Kind::fault, fmt::format("{} {}", status, error));
  }
  is_finished_ = true;
  listener_.join();
  clock_ = {};
  mpi_->finalize();
} catch (const Error& fault) {
  end_with(fault.what());
}

void Watch::tell_peers(Kind kind) {
  for (const int rank : mailbox_.peers()) mailbox_.send(rank, kind);
}

bool Watch::all_have_left() const {
  return std::ranges::all_of(mailbox_.peers(), [&](int rank) { return peers_[rank].has_left.load(); });
}

// A farewell is a rank's last letter, so none is under way when MPI is shut down.
void Watch::listen() try {
  bool has_asked_to_stop = false;
  bool has_left = false;
  for (int64_t tick = 0; !mailbox_.flush() || !has_left || !all_have_left(); ++tick) {
    std::this_thread::sleep_for(kTick);
    while (const std::optional<Letter> letter = mailbox_.receive()) {
      if (!has_left || letter->kind != Kind::entry) handle(*letter);
    }
    if (has_left) continue;
    if (!is_first() && stop_is_requested() && !std::exchange(has_asked_to_stop, true)) tell_peers(Kind::stop);
    has_left = is_finished_ && (is_first() || all_have_left());
    if (has_left || tick % kTicksBetweenHeartbeats == 0) tell_peers(has_left ? Kind::farewell : Kind::heartbeat);
  }
} catch (const Error& fault) {
  end_with(fault.what());
}

void Watch::handle(const Letter& letter) {
  peers_[letter.from].silent_ticks = 0;
  if (letter.kind == Kind::stop) request_stop();
  if (letter.kind == Kind::entry) key_values_.take(letter.text);
  if (letter.kind == Kind::farewell) peers_[letter.from].has_left = true;
  if (letter.kind != Kind::fault) return;
  std::this_thread::sleep_for(kTimeForOwnFault);
  claim_the_last_word();
  show_error_(fmt::format("{}: {}", names_[letter.from], letter.text.substr(letter.text.find(' ') + 1)));
  end_all(std::stoi(letter.text));
}

// Ticks are counted, and no clock is read, so that a job which was suspended as a whole blames nobody.
void Watch::count_silence(const std::stop_token& stop) {
  const double further = kFurtherSeconds * std::min(mpi_->rank(), 2);
  for (; !stop.stop_requested(); std::this_thread::sleep_for(kTick)) {
    for (const int rank : mailbox_.peers()) {
      Peer& peer = peers_[rank];
      if (peer.has_left || ++peer.silent_ticks * kTick.count() < timeout_ + further) continue;
      end_with(fmt::format(
          "{} has been silent for {}.\nCheck that machine and its link, or raise --rank-timeout. The same command with "
          "--resume continues from the last checkpoint.",
          names_[rank], format_duration(timeout_)));
    }
  }
}

// A second thread that has something to say waits for the first to end the process.
void Watch::claim_the_last_word() {
  while (has_spoken_.test_and_set()) std::this_thread::sleep_for(kTick);
}

void Watch::end_all(int status) {
  // MPI may be stuck. The others' own clocks then end them.
  std::thread([status] {
    std::this_thread::sleep_for(3s);
    exit_at_once(status);
  }).detach();
  declare_the_end_intended();
  // A launcher that hears of the abort first may drop what was printed.
  std::this_thread::sleep_for(100ms);
  mpi_->abort(status);
  exit_at_once(status);
}

void Watch::end_with(std::string_view message) {
  claim_the_last_word();
  show_error_(message);
  end_all(1);
}

}  // namespace tightfit
