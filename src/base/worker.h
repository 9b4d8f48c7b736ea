#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

namespace tightfit {

// A thread, or several, that begin tasks in the order in which they were given. Those not yet begun are dropped with
// it.
class Worker {
 public:
  explicit Worker(int threads = 1);

  template <class Task>
  auto submit(Task task) {
    std::packaged_task<decltype(task())()> packaged(std::move(task));
    auto result = packaged.get_future();
    push(std::packaged_task<void()>(std::move(packaged)));
    return result;
  }

 private:
  void push(std::packaged_task<void()> task);
  void work(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any has_tasks_;
  std::deque<std::packaged_task<void()>> tasks_;
  std::vector<std::jthread> threads_;  // last, so that they end first
};

}  // namespace tightfit
