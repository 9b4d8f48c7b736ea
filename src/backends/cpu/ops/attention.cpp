#include <cstdint>

#include "backends/cpu/kernels/kernels.h"
#include "backends/cpu/ops.h"
#include "backends/cpu/parallel.h"
#include "backends/cpu/passes.h"

namespace tightfit::cpu {
namespace {

int64_t floats_for_one_thread(const op::Attention& op, const Operands& x) {
  return kernel::attention_scratch_floats(x.longest_row, x.in[0].width / op.heads);
}

Matrix part(const Matrix& x, Span span) { return x.lines(span.first, span.count); }

// Calls `body(head, queries, keys)` for each head of keys of each real row.
template <class Body>
void each_head(const op::Attention& op, const Operands& x, const Matrix& log_sums, const Body& body) {
  const Matrix scratch{x.scratch.data(), DType::f32, x.threads, floats_for_one_thread(op, x)};
  const int64_t group = x.in[0].width / x.in[1].width;
  const int64_t heads = op.heads / group;
  parallel_for(
      x.in[3].height * heads,
      [&](int64_t task, int thread) {
        const Span queries = span_of(x.in[3], task / heads);
        const Span keys = span_of(x.in[4], task / heads);
        if (queries.count == 0) return;
        const kernel::Head head{.q = part(x.in[0], queries),
                                .k = part(x.in[1], keys),
                                .v = part(x.in[2], keys),
                                .log_sums = part(log_sums, queries),
                                .index = task % heads,
                                .group = group,
                                .size = x.in[0].width / op.heads,
                                .causal = op.causal,
                                .window = op.window,
                                .dropout = op.dropout,
                                .keys = op.dropout > 0 ? x.in[5].line<Key>(0) + queries.first : nullptr,
                                .scratch = scratch.line<float>(thread)};
        body(head, queries, keys);
      },
      Tasks::uneven);
}

}  // namespace

size_t prepare(const op::Attention& op, const Operands& x) {
  return x.threads * floats_for_one_thread(op, x) * sizeof(float);
}

void run(const op::Attention& op, const Operands& x) {
  each_head(op, x, x.out[1], [&](const kernel::Head& head, Span queries, Span /*keys*/) {
    kernel::attention(head, part(x.out[0], queries));
  });
  for (const Matrix& output : x.out) zero_filler(x.in[3], output);
}

size_t prepare(const op::AttentionGrad& op, const Operands& x) { return prepare(op.forward, x); }

void run(const op::AttentionGrad& op, const Operands& x) {
  const Matrix& dy = x.in[x.in.size() - 2];
  each_head(op.forward, x, x.in.back(), [&](const kernel::Head& head, Span queries, Span keys) {
    kernel::attention_grad(head, part(dy, queries), part(x.out[0], queries), part(x.out[1], keys),
                           part(x.out[2], keys));
  });
  zero_filler(x.in[3], x.out[0]);
  zero_filler(x.in[4], x.out[1]);
  zero_filler(x.in[4], x.out[2]);
}

}  // namespace tightfit::cpu
