#include <cstdint>
#include <cstring>

#include "backends/cpu/kernels/kernels.h"
#include "backends/cpu/ops.h"
#include "backends/cpu/parallel.h"
#include "backends/cpu/passes.h"
#include "graph/work.h"

namespace tightfit::cpu {
namespace {

Matrix part(const Matrix& x, Span span) { return x.lines(span.first, span.count); }

// The op's work, by row and by head of keys.
class Heads {
 public:
  Heads(const op::Attention& op, const Operands& x)
      : op_(&op),
        x_(&x),
        size_(x.in[0].width / op.heads),
        group_(x.in[0].width / x.in[1].width),
        position_lines_(op.position_tables() > 0 ? x.in[op.positions_input()].height : 0) {}

  int64_t count() const { return op_->heads / group_; }
  int64_t rows() const { return x_->in[3].height; }
  size_t scratch_bytes() const { return x_->threads * floats_for_one_thread() * sizeof(float); }

  // Calls `body(head, queries, keys)`, unless the row is filler.
  template <class Body>
  void visit(int64_t row, int64_t index, int thread, const Matrix& log_sums, const Body& body) const {
    const auto& in = x_->in;
    const Span queries = span_of(in[3], row);
    const Span keys = span_of(in[4], row);
    if (queries.count == 0) return;
    kernel::Head head{.q = part(in[0], queries),
                      .k = part(in[1], keys),
                      .v = part(in[2], keys),
                      .log_sums = part(log_sums, queries),
                      .index = index,
                      .group = group_,
                      .size = size_,
                      .op = op_,
                      .keys = op_->dropout > 0 ? in[5].line<Key>(0) + queries.first : nullptr,
                      .scratch = position_totals(thread, 1).line<float>(position_lines_),
                      .position_key_totals = position_totals(thread, 0),
                      .position_query_totals = position_totals(thread, 1)};
    if (op_->position_tables() > 0) head.position_keys = in[op_->positions_input()];
    if (op_->is_disentangled()) head.position_queries = in[op_->positions_input() + 1];
    body(head, queries, keys);
  }

  template <class Body>
  void visit_all(const Matrix& log_sums, const Body& body) const {
    parallel_for(
        rows() * count(),
        [&](int64_t task, int thread) { visit(task / count(), task % count(), thread, log_sums, body); },
        Tasks::uneven);
  }

  // All rows add to the gradients of the positions, so one thread takes them in order. The outputs are `tables`.
  template <class Body>
  void visit_by_head(const Matrix& log_sums, std::span<const Matrix> tables, const Body& body) const {
    const auto task = [&](int64_t index, int thread) {
      for (const int64_t table : {0, 1})
        std::memset(position_totals(thread, table).data, 0, position_totals(thread, table).bytes());
      for (int64_t row = 0; row < rows(); ++row) visit(row, index, thread, log_sums, body);
      for (int64_t table = 0; table < std::ssize(tables); ++table) {
        const int64_t columns = tables[table].width / op_->heads;
        for (int64_t line = 0; line < position_lines_; ++line) {
          kernel::convert(position_totals(thread, table).lines(line, 1).elements(0, columns),
                          tables[table].lines(line, 1).elements(index * columns, columns));
        }
      }
    };
    parallel_for(count(), task, Tasks::uneven);
  }

 private:
  int64_t padded_size() const { return round_up(size_, 32); }
  int64_t floats_for_one_thread() const {
    return 2 * position_lines_ * padded_size() +
           kernel::attention_scratch_floats(x_->longest_row, size_, position_lines_);
  }
  // The two come first in a thread's scratch.
  Matrix position_totals(int thread, int64_t table) const {
    std::byte* own = x_->scratch.data() + thread * floats_for_one_thread() * sizeof(float);
    return Matrix{own, DType::f32, 2 * position_lines_, padded_size()}.lines(table * position_lines_, position_lines_);
  }

  const op::Attention* op_;
  const Operands* x_;
  int64_t size_;
  int64_t group_;  // heads of queries for each head of keys
  int64_t position_lines_;
};

}  // namespace

size_t prepare(const op::Attention& op, const Operands& x) { return Heads(op, x).scratch_bytes(); }

void run(const op::Attention& op, const Operands& x) {
  Heads(op, x).visit_all(x.out[1], [&](const kernel::Head& head, Span queries, Span /*keys*/) {
    kernel::attention(head, part(x.out[0], queries));
  });
  for (const Matrix& output : x.out) zero_filler(x.in[3], output);
}

size_t prepare(const op::AttentionGrad& op, const Operands& x) { return prepare(op.forward, x); }

void run(const op::AttentionGrad& op, const Operands& x) {
  const Matrix& dy = x.in[x.in.size() - 2];
  const auto body = [&](const kernel::Head& head, Span queries, Span keys) {
    kernel::attention_grad(head, part(dy, queries), part(x.out[0], queries), part(x.out[1], keys),
                           part(x.out[2], keys));
  };
  const Heads heads(op.forward, x);
  if (op.forward.position_tables() > 0) {
    heads.visit_by_head(x.in.back(), std::span(x.out).subspan(3), body);
  } else {
    heads.visit_all(x.in.back(), body);
  }
  zero_filler(x.in[3], x.out[0]);
  zero_filler(x.in[4], x.out[1]);
  zero_filler(x.in[4], x.out[2]);
}

double attention_flops(const Op& op, const Operands& x) {
  const auto* grad = std::get_if<op::AttentionGrad>(&op);
  const auto* forward = grad != nullptr ? &grad->forward : std::get_if<op::Attention>(&op);
  if (forward == nullptr) return 0;
  int64_t pairs = 0;
  for (int64_t row = 0; row < x.in[3].height; ++row)
    pairs += visible_pairs(*forward, span_of(x.in[3], row).count, span_of(x.in[4], row).count);
  // The derivative takes the scores again, and then four gradients.
  const int64_t products = grad != nullptr ? 5 : 2;
  return static_cast<double>(2 * products * pairs * x.in[0].width);
}

}  // namespace tightfit::cpu
