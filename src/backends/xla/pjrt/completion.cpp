#include "backends/xla/pjrt/completion.h"

#include <condition_variable>
#include <memory>
#include <mutex>

#include "ranks/ranks.h"

namespace tightfit::pjrt {
namespace {

struct Outcome {
  std::mutex mutex;
  std::condition_variable changed;
  size_t finished = 0;
  std::optional<Fault> fault;
};

// What a callback owns. It may run long after the wait has ended.
struct Listener {
  const Plugin& plugin;
  std::shared_ptr<Outcome> outcome;
};

void on_finished(PJRT_Error* error, void* owned_listener) {
  const std::unique_ptr<Listener> listener(static_cast<Listener*>(owned_listener));
  std::optional<Fault> fault = listener->plugin.take(error);
  Outcome& outcome = *listener->outcome;
  const std::scoped_lock lock(outcome.mutex);
  ++outcome.finished;
  if (!outcome.fault) outcome.fault = std::move(fault);
  outcome.changed.notify_one();
}

}  // namespace

Completion::~Completion() {
  for (PJRT_Event* event : events_) {
    if (event != nullptr) plugin_.destroy(event);
  }
}

std::optional<Fault> Completion::wait() const {
  const auto outcome = std::make_shared<Outcome>();
  for (PJRT_Event* event : events_) {
    auto* listener = new Listener{plugin_, outcome};
    PJRT_Event_OnReady_Args args{.event = event, .callback = on_finished, .user_arg = listener};
    if (auto fault = plugin_.attempt(&PJRT_Api::PJRT_Event_OnReady, args)) {
      delete listener;
      return fault;
    }
  }
  std::unique_lock lock(outcome->mutex);
  outcome->changed.wait(lock, [&] { return outcome->fault || outcome->finished == events_.size(); });
  // Other hosts' devices may be left waiting too, and later launches here for them.
  if (outcome->fault && (outcome->finished < events_.size() || Ranks::joined() != nullptr)) plugin_.abandon();
  return outcome->fault;
}

}  // namespace tightfit::pjrt
