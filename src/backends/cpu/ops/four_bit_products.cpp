// The products with 4-bit weights. The result is computed a panel of its columns at a time. That panel's weights are
// widened in scratch, and then go through the product of their precision as any weight does.
#include <algorithm>
#include <array>

#include "backends/cpu/arena.h"
#include "backends/cpu/bf16/own_products.h"
#include "backends/cpu/integers/quantised.h"
#include "backends/cpu/kernels/four_bits.h"

#include <cstring>
#include <utility>
#include "backends/cpu/ops.h"
#include "backends/cpu/parallel.h"

namespace tightfit::cpu {
namespace {

// Each panel reads all of the other factor again, and a wider one would leave the cache. It has whole runs of weights.
constexpr int64_t kPanelColumns = 6 * kFourBitBlock;

// `Kind` is the product that a panel takes: `op::Linear` or `op::LinearInputGrad`.
template <class Kind>
class WidenedPanel {
 public:
  static constexpr bool kForward = std::is_same_v<Kind, op::Linear>;

  WidenedPanel(const FourBits& format, const Operands& x, int64_t first_column)
      : format_(&format),
        x_(&x),
        first_(first_column),
        pack_{x.in[0].dtype, kForward ? Layout::packed_for_forward : Layout::packed_for_backward} {
    const int64_t columns = std::min(kPanelColumns, x.out[0].width - first_);
    const int64_t depth = x.in[0].width;
    const bool reads_bf16 = pack_.to == DType::bf16 && has_own_bf16_products();
    packs_ = pack_.to != DType::f32 && !reads_bf16;
    wide_ = {nullptr, reads_bf16 ? DType::bf16 : DType::f32, kForward ? columns : depth, kForward ? depth : columns};
    wide_.data = take(wide_.bytes());
    const Matrix packed = {nullptr, pack_.to, wide_.height, wide_.width};
    factors_ = {x.in[0], packs_ ? packed : wide_};
    if (packs_) factors_[1].data = take(packed_bytes(packed));
    result_ = {nullptr, x.out[0].dtype, x.out[0].height, columns};
    result_.data = take(result_.bytes());
    // A bias, or the total so far.
    if (x.in.size() == 3) factors_[2] = kForward ? Matrix{nullptr, DType::f32, 1, columns} : result_;
  }

  size_t prepare() const {
    return used_bytes_ + std::max(packs_ ? cpu::prepare(pack_, of_packing()) : 0, cpu::prepare(Kind{}, of_product()));
  }

  void run() {
    const Matrix& words = x_->in[1];
    parallel_ranges(wide_.height, task_lines(wide_), [&](int64_t line, int64_t count) {
      kernel::widen_four_bits(*format_, words.lines((kForward ? first_ : 0) + line, count), kForward ? 0 : first_,
                              wide_.lines(line, count));
    });
    if (packs_) cpu::run(pack_, of_packing());
    if (x_->in.size() == 3 && kForward) factors_[2] = x_->in[2].elements(first_, result_.width);
    if (x_->in.size() == 3 && !kForward)
      each_line([](Matrix whole, Matrix own) { std::memcpy(own.data, whole.data, own.bytes()); });
    cpu::run(Kind{}, of_product());
    each_line([](Matrix whole, Matrix own) { std::memcpy(whole.data, own.data, own.bytes()); });
  }

 private:
  // There is no scratch while the op is prepared.
  std::byte* take(size_t bytes) {
    const size_t offset = std::exchange(used_bytes_, used_bytes_ + aligned(bytes));
    return x_->scratch.empty() ? nullptr : x_->scratch.data() + offset;
  }

  size_t packed_bytes(const Matrix& packed) const {
    if (is_quantised(pack_.to)) return Quantised(packed, pack_.layout).bytes();
    return x_->gemm->packed_bytes({pack_.to, Extent::fixed, packed.height, packed.width, pack_.layout});
  }

  Operands inner(std::span<const Matrix> in, const Matrix& out) const {
    Operands inner = *x_;
    inner.in = in;
    inner.out = {&out, 1};
    if (!inner.scratch.empty()) inner.scratch = inner.scratch.subspan(used_bytes_);
    return inner;
  }
  Operands of_packing() const { return inner({&wide_, 1}, factors_[1]); }
  Operands of_product() const { return inner(std::span(factors_).first(x_->in.size()), result_); }

  // Calls `visit` with the panel's part of each line of the op's result, and with that line of its own.
  void each_line(const auto& visit) const {
    const Matrix& whole = x_->out[0];
    parallel_ranges(result_.height, task_lines(result_), [&](int64_t first_line, int64_t count) {
      for (int64_t line = first_line; line < first_line + count; ++line)
        visit(whole.elements(line * whole.width + first_, result_.width), result_.lines(line, 1));
    });
  }

  const FourBits* format_;
  const Operands* x_;
  int64_t first_;
  op::Pack pack_;
  bool packs_ = false;
  size_t used_bytes_ = 0;  // of the scratch
  Matrix wide_;
  std::array<Matrix, 3> factors_;
  Matrix result_;
};

// Only the last panel may be narrower.
template <class Kind>
size_t prepare_panels(const FourBits& format, const Operands& x) {
  const int64_t last = (x.out[0].width - 1) / kPanelColumns * kPanelColumns;
  return std::max(WidenedPanel<Kind>(format, x, 0).prepare(), WidenedPanel<Kind>(format, x, last).prepare());
}

template <class Kind>
void run_panels(const FourBits& format, const Operands& x) {
  for (int64_t column = 0; column < x.out[0].width; column += kPanelColumns)
    WidenedPanel<Kind>(format, x, column).run();
}

}  // namespace

size_t prepare(const op::FourBitLinear& op, const Operands& x) { return prepare_panels<op::Linear>(op.format, x); }
void run(const op::FourBitLinear& op, const Operands& x) { run_panels<op::Linear>(op.format, x); }

size_t prepare(const op::FourBitInputGrad& op, const Operands& x) {
  return prepare_panels<op::LinearInputGrad>(op.format, x);
}
void run(const op::FourBitInputGrad& op, const Operands& x) { run_panels<op::LinearInputGrad>(op.format, x); }

}  // namespace tightfit::cpu
