#include "backends/cpu/parallel.h"

#include <omp.h>

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

namespace tightfit::cpu {
namespace {

// A rare word's first moment decays into the denormal range, where arithmetic is many times slower.
class FlushDenormals {
#ifdef __SSE2__
 public:
  FlushDenormals() { _mm_setcsr(before_ | kFlushAndTreatAsZero); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;
  ~FlushDenormals() { _mm_setcsr(before_); }

 private:
  static constexpr unsigned kFlushAndTreatAsZero = 0x8040;
  unsigned before_ = _mm_getcsr();
#endif
};

}  // namespace

ThreadCount::ThreadCount(int threads) : before_(omp_get_max_threads()) { omp_set_num_threads(threads); }

ThreadCount::~ThreadCount() { omp_set_num_threads(before_); }

void run_tasks(int64_t tasks, Tasks sizes, void (*run)(const void* body, int64_t task, int thread), const void* body) {
  if (tasks <= 1 || omp_get_max_threads() == 1) {
    [[maybe_unused]] const FlushDenormals flush;
    for (int64_t task = 0; task < tasks; ++task) run(body, task, 0);
    return;
  }
  const int64_t run_length = sizes == Tasks::even ? divide_up(tasks, int64_t{4} * omp_get_max_threads()) : 1;
#pragma omp parallel
  {
    [[maybe_unused]] const FlushDenormals flush;
    if (sizes == Tasks::sharing) {
#pragma omp for schedule(guided) nowait
      for (int64_t task = 0; task < tasks; ++task) run(body, task, omp_get_thread_num());
    } else {
#pragma omp for schedule(dynamic, run_length) nowait
      for (int64_t task = 0; task < tasks; ++task) run(body, task, omp_get_thread_num());
    }
  }
}

}  // namespace tightfit::cpu
