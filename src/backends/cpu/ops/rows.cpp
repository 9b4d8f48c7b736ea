#include <cstring>

#include "backends/cpu/kernels/kernels.h"
#include "backends/cpu/ops.h"
#include "backends/cpu/parallel.h"
#include "backends/cpu/passes.h"

namespace tightfit::cpu {

void run(const op::Gather& /*op*/, const Operands& x) {
  const int32_t* indices = x.in[1].line<int32_t>(0);
  parallel_ranges(x.out[0].height, task_lines(x.out[0]), [&](int64_t first, int64_t count) {
    for (int64_t i = first; i < first + count; ++i) {
      const Matrix to = x.out[0].lines(i, 1);
      if (indices[i] < 0) {
        std::memset(to.data, 0, to.bytes());
      } else {
        std::memcpy(to.data, x.in[0].lines(indices[i], 1).data, to.bytes());
      }
    }
  });
}

// Threads take columns, so each element's sum is in token order whichever indices repeat.
void run(const op::ScatterAdd& op, const Operands& x) {
  constexpr int64_t kTaskColumns = 64;
  const Matrix& dy = x.in[0];
  const int32_t* indices = x.in[1].line<int32_t>(0);
  parallel_ranges(dy.width, kTaskColumns, [&](int64_t first, int64_t count) {
    for (int64_t i = 0; i < dy.height; ++i) {
      if (indices[i] < 0 || indices[i] == op.untrained_line) continue;
      kernel::add_scaled(dy.lines(i, 1).elements(first, count), 1,
                         x.out[0].lines(indices[i], 1).elements(first, count));
    }
  });
}

void run(const op::RowMean& /*op*/, const Operands& x) {
  fill_zeros(x.out[0]);
  parallel_for(x.out[0].height, [&](int64_t row, int /*thread*/) {
    const Span span = span_of(x.in[1], row);
    for (int64_t i = 0; i < span.count; ++i) {
      kernel::add_scaled(x.in[0].lines(span.first + i, 1), 1 / static_cast<float>(span.count), x.out[0].lines(row, 1));
    }
  });
}

void run(const op::RowMeanGrad& /*op*/, const Operands& x) {
  fill_zeros(x.out[0]);
  parallel_for(x.in[0].height, [&](int64_t row, int /*thread*/) {
    const Span span = span_of(x.in[1], row);
    for (int64_t i = 0; i < span.count; ++i) {
      kernel::add_scaled(x.in[0].lines(row, 1), 1 / static_cast<float>(span.count), x.out[0].lines(span.first + i, 1));
    }
  });
}

}  // namespace tightfit::cpu
