#include "backends/cpu/passes.h"

#include <dnnl.h>
#include <cstring>

#include "backends/cpu/kernels/kernels.h"
#include "backends/cpu/parallel.h"
#include "base/error.h"

namespace tightfit::cpu {

void sgemm(char left_order, const Matrix& left, char right_order, const Matrix& right, bool adds,
           const Matrix& result) {
  const auto status = dnnl_sgemm(left_order, right_order, result.height, result.width,
                                 left_order == 'T' ? left.height : left.width, 1, left.line<float>(0), left.width,
                                 right.line<float>(0), right.width, adds ? 1 : 0, result.line<float>(0), result.width);
  if (status != dnnl_success) fail("oneDNN failed, with status {}.", static_cast<int>(status));
}

void fill_zeros(Matrix y) {
  parallel_ranges(y.size(), kTaskElements, [&](int64_t first, int64_t count) {
    const Matrix part = y.elements(first, count);
    std::memset(part.data, 0, part.bytes());
  });
}

void copy(Matrix x, Matrix y) {
  parallel_ranges(y.size(), kTaskElements, [&](int64_t first, int64_t count) {
    const Matrix from = x.elements(first, count);
    if (x.dtype == y.dtype) {
      std::memcpy(y.elements(first, count).data, from.data, from.bytes());
    } else {
      kernel::convert(from, y.elements(first, count));
    }
  });
}

Matrix partial_sums(const Matrix& x, int64_t columns, std::byte* scratch) {
  return {scratch, DType::f32, divide_up(x.height, kLinesPerPartialSum), columns};
}

void add_partial_sums(Matrix partial, int64_t first, Matrix total) {
  constexpr int64_t kTaskColumns = 256;
  parallel_ranges(total.width, kTaskColumns, [&](int64_t column, int64_t count) {
    kernel::add_column_sums(partial, first + column, {total.line<float>(0) + column, static_cast<size_t>(count)});
  });
}

void zero_filler(const Matrix& spans, Matrix y) {
  const Span last = span_of(spans, spans.height - 1);
  const int64_t end = last.first + last.count;
  fill_zeros(y.lines(end, y.height - end));
}

}  // namespace tightfit::cpu
