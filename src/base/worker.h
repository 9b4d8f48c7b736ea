#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>

namespace tightfit {

// A thread that runs tasks in the order in which they were given. Those not yet begun are dropped with it.
class Worker {
 public:
  Worker();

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
  std::jthread thread_;  // last, so that it ends first
};

}  // namespace tightfit
