#include <cmath>

#include "backends/cpu/kernels/kernels.h"
#include "backends/cpu/ops.h"
#include "backends/cpu/parallel.h"

namespace tightfit::cpu {

// The C library's sine stays exact at any position, which Highway's does not.
void run(const op::Angles& op, const Operands& x) {
  constexpr int64_t kTaskTokens = 32;
  const size_t half = op.frequencies.size();
  parallel_ranges(x.out[0].height, kTaskTokens, [&](int64_t first, int64_t count) {
    for (int64_t token = first; token < first + count; ++token) {
      const auto position = static_cast<float>(*x.in[0].line<int32_t>(token));
      auto* angles = x.out[0].line<float>(token);
      for (size_t i = 0; i < half; ++i) {
        const float angle = position * op.frequencies[i];
        angles[i] = op.amplitude * std::cos(angle);
        angles[half + i] = op.amplitude * std::sin(angle);
      }
    }
  });
}

void run(const op::Rotate& op, const Operands& x) {
  parallel_ranges(x.out[0].height, task_lines(x.out[0]), [&](int64_t first, int64_t count) {
    kernel::rotate(op, x.in[0].lines(first, count), x.in[1].lines(first, count), x.out[0].lines(first, count));
  });
}

}  // namespace tightfit::cpu
