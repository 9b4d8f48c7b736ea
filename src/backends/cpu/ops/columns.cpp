#include <cstring>
#include <span>

#include "backends/cpu/ops.h"
#include "backends/cpu/parallel.h"

namespace tightfit::cpu {
namespace {

// Calls `copy(run of the whole, line of the part)`.
template <class Copy>
void each_run(const Matrix& whole, std::span<const Matrix> parts, const Copy& copy) {
  parallel_ranges(whole.height, task_lines(whole), [&](int64_t first, int64_t count) {
    for (int64_t i = first; i < first + count; ++i) {
      int64_t column = 0;
      for (const Matrix& part : parts) {
        copy(whole.lines(i, 1).elements(column, part.width), part.lines(i, 1));
        column += part.width;
      }
    }
  });
}

}  // namespace

void run(const op::Split& /*op*/, const Operands& x) {
  each_run(x.in[0], x.out, [](Matrix whole, Matrix part) { std::memcpy(part.data, whole.data, part.bytes()); });
}

void run(const op::Join& /*op*/, const Operands& x) {
  each_run(x.out[0], x.in, [](Matrix whole, Matrix part) { std::memcpy(whole.data, part.data, part.bytes()); });
}

}  // namespace tightfit::cpu
