#pragma once

#include <deque>
#include <memory>

#include "backends/xla/pjrt/devices.h"

namespace tightfit::xla {

// The calls that the devices have not finished. A call takes its memory when it is launched, so the host may run only
// so far ahead.
class CallQueue {
 public:
  // Waits until a call of `bytes` fits beside the others within `window` bytes, or there are no others.
  void make_room(size_t bytes, size_t window);
  void add(std::shared_ptr<pjrt::Launch> launch, size_t bytes);
  // Waits until no more than this many are left.
  void limit(size_t calls);
  void allow_at_most(size_t calls) { most_calls_ = calls; }
  // Waits for all of them, or for the first that failed.
  void drain() noexcept;

 private:
  struct Entry {
    std::shared_ptr<pjrt::Launch> launch;
    size_t bytes;
  };

  void finish_oldest();

  std::deque<Entry> entries_;
  size_t bytes_ = 0;
  size_t most_calls_ = 24;  // below the plugins' own limit of 32, at which a launch blocks
};

}  // namespace tightfit::xla
