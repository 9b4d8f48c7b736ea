#include "backends/xla/call_queue.h"

#include <exception>
#include <utility>

namespace tightfit::xla {

void CallQueue::make_room(size_t bytes, size_t window) {
  while (!entries_.empty() && (entries_.size() >= most_calls_ || bytes_ + bytes > window)) finish_oldest();
}

void CallQueue::add(std::shared_ptr<pjrt::Launch> launch, size_t bytes) {
  entries_.push_back({std::move(launch), bytes});
  bytes_ += bytes;
}

void CallQueue::limit(size_t calls) {
  while (entries_.size() > calls) finish_oldest();
}

void CallQueue::drain() noexcept {
  // After a fault on one device the others may wait in a collective for ever.
  try {
    limit(0);
  } catch (const std::exception&) {
    entries_.clear();
    bytes_ = 0;
  }
}

void CallQueue::finish_oldest() {
  const Entry oldest = std::move(entries_.front());
  entries_.pop_front();
  bytes_ -= oldest.bytes;
  oldest.launch->wait();
}

}  // namespace tightfit::xla
