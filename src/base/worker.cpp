#include "base/worker.h"

#include <utility>

namespace tightfit {

Worker::Worker(int threads) : threads_(static_cast<size_t>(threads)) {
  for (std::jthread& thread : threads_) thread = std::jthread([this](const std::stop_token& stop) { work(stop); });
}

void Worker::push(std::packaged_task<void()> task) {
  const std::scoped_lock lock(mutex_);
  tasks_.push_back(std::move(task));
  has_tasks_.notify_one();
}

void Worker::work(const std::stop_token& stop) {
  for (;;) {
    std::unique_lock lock(mutex_);
    has_tasks_.wait(lock, stop, [&] { return !tasks_.empty(); });
    if (stop.stop_requested()) return;
    std::packaged_task<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
  }
}

}  // namespace tightfit
