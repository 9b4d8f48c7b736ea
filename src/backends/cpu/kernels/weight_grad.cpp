#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/weight_grad.cpp"
#include <hwy/foreach_target.h>

#include <hwy/cache_control.h>

#include "backends/cpu/kernels/panels-inl.h"
#include "base/error.h"

HWY_BEFORE_NAMESPACE();
namespace tightfit::cpu::kernel::HWY_NAMESPACE {
namespace {

#if HWY_NATIVE_DOT_BF16
bool multiplies_pairs() { return true; }

// Words that each hold a column's values in two lines. Each block of columns lies together.
struct PairedLines {
  float* data;
  Panel from_column(int64_t column) const {
    return {data + column / kBlockColumns * kBlockColumns * WeightTile::kHeldPairs + column % kBlockColumns,
            kBlockColumns};
  }
};

void pair_lines(Matrix lines, int64_t first_column, int64_t columns, PairedLines to) {
  constexpr hn::ScalableTag<uint16_t> kBits;
  // The processor does not foresee such short runs.
  constexpr int64_t kLinesAhead = 8;
  for (int64_t line = 0; line < lines.height; line += 2) {
    const int64_t ahead = line + kLinesAhead + 1 < lines.height ? kLinesAhead * lines.width : 0;
    for (int64_t column = 0; column < columns; column += kBlockColumns) {
      const uint16_t* from = lines.line<uint16_t>(line) + first_column + column;
      if (ahead > 0) {
        hwy::Prefetch(from + ahead);
        hwy::Prefetch(from + ahead + lines.width);
      }
      const auto first = hn::LoadU(kBits, from);
      const auto second = line + 1 < lines.height ? hn::LoadU(kBits, from + lines.width) : hn::Zero(kBits);
      float* words = to.from_column(column)[line / 2];
      store(hn::BitCast(kFloats, hn::InterleaveWholeLower(kBits, first, second)), words, Whole{});
      store(hn::BitCast(kFloats, hn::InterleaveWholeUpper(kBits, first, second)), words + kLanes, Whole{});
    }
  }
}

void add_weight_grad(const WeightTile& tile) {
  constexpr int64_t kBlockLines = 8;
  const int64_t outputs = std::min(WeightTile::kOutputs, tile.total.height - tile.first_output);
  const int64_t inputs = std::min(WeightTile::kInputs, tile.total.width - tile.first_input);
  const Panel total = {tile.total.line<float>(tile.first_output) + tile.first_input, tile.total.width};
  const PairedLines dy = {tile.scratch};
  const PairedLines x = {tile.scratch + WeightTile::kHeldPairs * WeightTile::kOutputs};
  for (int64_t first = 0; first < tile.x.height; first += 2 * WeightTile::kPairs) {
    const int64_t lines = std::min(2 * WeightTile::kPairs, tile.x.height - first);
    pair_lines(tile.dy.lines(first, lines), tile.first_output, outputs, dy);
    pair_lines(tile.x.lines(first, lines), tile.first_input, inputs, x);
    for (int64_t input = 0; input < inputs; input += kBlockColumns) {
      for (int64_t output = 0; output < outputs; output += kBlockLines) {
        multiply_block<Cells::pairs, kBlockLines>(transposed(dy.from_column(output)), x.from_column(input),
                                                  (lines + 1) / 2, total.from_line(output).from_column(input), true);
      }
    }
  }
}
#else
bool multiplies_pairs() { return false; }
void add_weight_grad(const WeightTile& /*tile*/) { fail("cpu: this processor cannot multiply pairs of bf16."); }
#endif

}  // namespace
}  // namespace tightfit::cpu::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tightfit::cpu::kernel {

HWY_EXPORT(multiplies_pairs);
bool multiplies_pairs() { return HWY_DYNAMIC_DISPATCH(multiplies_pairs)(); }

HWY_EXPORT(add_weight_grad);
void add_weight_grad(const WeightTile& tile) { HWY_DYNAMIC_DISPATCH(add_weight_grad)(tile); }

}  // namespace tightfit::cpu::kernel
#endif
