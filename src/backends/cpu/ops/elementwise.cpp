#include <cstdint>

#include "backends/cpu/kernels/kernels.h"
#include "backends/cpu/ops.h"
#include "backends/cpu/parallel.h"
#include "backends/cpu/passes.h"

namespace tightfit::cpu {

void run(const op::Zeros& /*op*/, const Operands& x) { fill_zeros(x.out[0]); }

void run(const op::Cast& /*op*/, const Operands& x) { copy(x.in[0], x.out[0]); }

void run(const op::Add& /*op*/, const Operands& x) {
  parallel_ranges(x.out[0].size(), kTaskElements, [&](int64_t first, int64_t count) {
    kernel::add(x.in[0].elements(first, count), x.in[1].elements(first, count), x.out[0].elements(first, count));
  });
}

void run(const op::Scale& op, const Operands& x) {
  parallel_ranges(x.out[0].size(), kTaskElements, [&](int64_t first, int64_t count) {
    kernel::scale(x.in[0].elements(first, count), op.factor, x.out[0].elements(first, count));
  });
}

void run(const op::ScaleLines& /*op*/, const Operands& x) {
  parallel_ranges(x.out[0].height, task_lines(x.out[0]), [&](int64_t first, int64_t count) {
    for (int64_t i = first; i < first + count; ++i)
      kernel::scale(x.in[0].lines(i, 1), *x.in[1].line<float>(i), x.out[0].lines(i, 1));
  });
}

void run(const op::Activate& op, const Operands& x) {
  parallel_ranges(x.out[0].size(), kTaskElements, [&](int64_t first, int64_t count) {
    kernel::activate(op.kind, x.in[0].elements(first, count), x.out[0].elements(first, count));
  });
}

void run(const op::ActivateGrad& op, const Operands& x) {
  parallel_ranges(x.out[0].size(), kTaskElements, [&](int64_t first, int64_t count) {
    kernel::activate_grad(op.kind, x.in[0].elements(first, count), x.in[1].elements(first, count),
                          x.out[0].elements(first, count));
  });
}

void run(const op::Gate& op, const Operands& x) {
  parallel_ranges(x.out[0].size(), kTaskElements, [&](int64_t first, int64_t count) {
    const auto part = [&](const Matrix& whole) { return whole.elements(first, count); };
    kernel::gate(op.kind, part(x.in[0]), part(x.in[1]), part(x.out[0]));
  });
}

void run(const op::GateGrad& op, const Operands& x) {
  parallel_ranges(x.out[0].size(), kTaskElements, [&](int64_t first, int64_t count) {
    const auto part = [&](const Matrix& whole) { return whole.elements(first, count); };
    kernel::gate_grad(op.kind, part(x.in[0]), part(x.in[1]), part(x.in[2]), part(x.out[0]), part(x.out[1]));
  });
}

void run(const op::DropoutKeys& op, const Operands& x) {
  constexpr int64_t kTaskKeys = 256;
  const Key place{*x.in[1].line<uint32_t>(0), op.site};
  parallel_ranges(x.out[0].height, kTaskKeys, [&](int64_t first, int64_t count) {
    for (int64_t i = first; i < first + count; ++i) x.out[0].line<Key>(0)[i] = threefry(x.in[0].line<Key>(0)[i], place);
  });
}

void run(const op::Dropout& op, const Operands& x) {
  parallel_ranges(x.out[0].height, task_lines(x.out[0]), [&](int64_t first, int64_t count) {
    kernel::dropout(op.rate, x.in[0].lines(first, count), x.in[1].line<Key>(0) + first, x.out[0].lines(first, count));
  });
}

}  // namespace tightfit::cpu
