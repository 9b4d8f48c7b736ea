#pragma once

#include <algorithm>
#include <cstdint>

#include "backends/cpu/kernels/matrix.h"

namespace tightfit::cpu {

// Sets how many threads this thread's kernels and matmuls use, for as long as it lives.
class ThreadCount {
 public:
  explicit ThreadCount(int threads);
  ThreadCount(const ThreadCount&) = delete;
  ThreadCount& operator=(const ThreadCount&) = delete;
  ~ThreadCount();

 private:
  int before_;
};

// Even tasks are handed out in long runs, which keeps each thread on adjacent memory; uneven ones singly. Tasks that
// share some work with their neighbours go in a few runs, which shrink toward the end.
enum class Tasks : uint8_t { even, uneven, sharing };

void run_tasks(int64_t tasks, Tasks sizes, void (*run)(const void* body, int64_t task, int thread), const void* body);

// Calls `body(task, thread)`, which must not throw, for each task. Tasks are cut by size and never by the number of
// threads, so that the kernels' sums do not depend on it.
template <class Body>
void parallel_for(int64_t tasks, const Body& body, Tasks sizes = Tasks::even) {
  run_tasks(
      tasks, sizes,
      [](const void* erased, int64_t task, int thread) { (*static_cast<const Body*>(erased))(task, thread); }, &body);
}

// Calls `body(first, count)` on consecutive ranges of at most `grain`.
template <class Body>
void parallel_ranges(int64_t count, int64_t grain, const Body& body) {
  parallel_for(divide_up(count, grain),
               [&](int64_t task, int /*thread*/) { body(task * grain, std::min(grain, count - task * grain)); });
}

// A task of 64 KiB hides its dispatch, and leaves enough tasks for many cores.
inline constexpr int64_t kTaskElements = 16384;
inline int64_t task_lines(const Matrix& x) { return divide_up(kTaskElements, x.width); }

}  // namespace tightfit::cpu
