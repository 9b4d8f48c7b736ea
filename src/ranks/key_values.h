#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "ranks/mailbox.h"

namespace tightfit {

// Entries that any rank may put and all can read. Each goes to rank 0, which passes it on, so all ranks' copies agree.
class KeyValues {
 public:
  KeyValues(Mpi& mpi, Mailbox& mailbox) : mpi_(&mpi), mailbox_(&mailbox) {}

  // Both may hold any bytes.
  void put(std::string_view key, std::string_view value);
  // Nothing if no rank has put it by then.
  std::optional<std::string> get(const std::string& key, std::chrono::milliseconds patience);

  // Takes in the text of a letter of kind `entry`.
  void take(std::string_view entry);

 private:
  Mpi* mpi_;
  Mailbox* mailbox_;
  std::mutex mutex_;
  std::condition_variable has_grown_;
  std::map<std::string, std::string> entries_;
};

}  // namespace tightfit
