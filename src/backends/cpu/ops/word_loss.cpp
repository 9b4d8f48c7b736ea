// The products are in f32 whatever the type of x, since the table is read as it is stored.
#include <algorithm>
#include <cmath>

#include "backends/cpu/kernels/kernels.h"
#include "backends/cpu/ops.h"
#include "backends/cpu/parallel.h"
#include "backends/cpu/passes.h"

namespace tightfit::cpu {
namespace {

// What the forward pass keeps for a line from chunk to chunk.
struct LineSums {
  kernel::SoftmaxSum softmax;
  float true_logit = 0;
};

// The logits of the lines before the batch's filler, a chunk of words at a time.
class ChunkedLogits {
 public:
  // `in` starts with x, the table, the bias and the words.
  ChunkedLogits(std::span<const Matrix> in, int64_t chunk, std::byte* scratch)
      : table_(in[1]), bias_(in[2]), words_(in[3].line<int32_t>(0)), chunk_(std::min(chunk, table_.height)) {
    int64_t lines = in[0].height;
    while (lines > 0 && words_[lines - 1] < 0) --lines;
    x_ = {scratch, DType::f32, lines, in[0].width};
    copy(in[0].lines(0, lines), x_);
  }

  static size_t bytes(std::span<const Matrix> in, int64_t chunk) {
    return static_cast<size_t>(in[0].height * (in[0].width + std::min(chunk, in[1].height))) * sizeof(float);
  }

  const Matrix& x() const { return x_; }
  int32_t word(int64_t line) const { return words_[line]; }

  // Calls `on_line(line, its logits, the true word's logit or null)` on all threads, then `on_chunk(logits, first
  // word)`.
  template <class OnLine, class OnChunk>
  void each_chunk(const OnLine& on_line, const OnChunk& on_chunk) const {
    for (int64_t first = 0; first < table_.height && x_.height > 0; first += chunk_) {
      const Matrix logits{x_.data + x_.bytes(), DType::f32, x_.height, std::min(chunk_, table_.height - first)};
      sgemm('N', x_, 'T', table_.lines(first, logits.width), false, logits);
      parallel_for(logits.height, [&](int64_t line, int /*thread*/) {
        kernel::add(logits.lines(line, 1), bias_.elements(first, logits.width), logits.lines(line, 1));
        const std::span own(logits.line<float>(line), logits.width);
        const int64_t truth = words_[line] - first;
        on_line(line, own, truth >= 0 && truth < logits.width ? &own[truth] : nullptr);
      });
      on_chunk(logits, first);
    }
  }

 private:
  Matrix table_;
  Matrix bias_;
  const int32_t* words_;
  int64_t chunk_;
  Matrix x_;
};

}  // namespace

size_t prepare(const op::WordLoss& op, const Operands& x) {
  return ChunkedLogits::bytes(x.in, op.chunk) + x.in[0].height * sizeof(LineSums);
}

void run(const op::WordLoss& op, const Operands& x) {
  const ChunkedLogits chunks(x.in, op.chunk, x.scratch.data());
  const std::span sums(reinterpret_cast<LineSums*>(x.scratch.data() + ChunkedLogits::bytes(x.in, op.chunk)),
                       chunks.x().height);
  std::ranges::fill(sums, LineSums{});
  chunks.each_chunk(
      [&](int64_t line, std::span<float> logits, const float* truth) {
        kernel::add_to_softmax(logits, sums[line].softmax);
        if (truth != nullptr) sums[line].true_logit = *truth;
      },
      [](const Matrix& /*logits*/, int64_t /*first*/) {});
  fill_zeros(x.out[0]);
  fill_zeros(x.out[1]);
  for (int64_t line = 0; line < std::ssize(sums); ++line) {
    if (chunks.word(line) < 0) continue;
    const auto& [softmax, true_logit] = sums[line];
    float* scores = x.out[0].line<float>(line);
    scores[op::kCrossEntropy] = softmax.largest - true_logit + std::log(softmax.sum);
    scores[op::kHit] = true_logit >= softmax.largest ? 1 : 0;
    scores[op::kCount] = 1;
    *x.out[1].line<float>(line) = softmax.largest + std::log(softmax.sum);
  }
}

size_t prepare(const op::WordLossGrad& op, const Operands& x) {
  return ChunkedLogits::bytes(x.in.subspan(1), op.chunk) + x.out[0].size() * sizeof(float);
}

void run(const op::WordLossGrad& op, const Operands& x) {
  constexpr int64_t kTaskColumns = 256;
  const std::span<const Matrix> in = x.in.subspan(1);
  const ChunkedLogits chunks(in, op.chunk, x.scratch.data());
  const Matrix dx{x.scratch.data() + ChunkedLogits::bytes(in, op.chunk), DType::f32, in[0].height, in[0].width};
  fill_zeros(dx);
  chunks.each_chunk(
      [&](int64_t line, std::span<float> logits, float* truth) {
        if (chunks.word(line) < 0) {
          std::ranges::fill(logits, 0.0F);
          return;
        }
        const float factor = x.in[0].line<float>(line)[op::kCrossEntropy];
        kernel::scaled_softmax(logits, *x.in[5].line<float>(line), factor);
        if (truth != nullptr) *truth -= factor;
      },
      [&](const Matrix& slopes, int64_t first) {
        sgemm('N', slopes, 'N', in[1].lines(first, slopes.width), true, dx.lines(0, slopes.height));
        if (x.out.size() == 3) sgemm('T', slopes, 'N', chunks.x(), true, x.out[2].lines(first, slopes.width));
        parallel_ranges(slopes.width, kTaskColumns, [&](int64_t column, int64_t count) {
          kernel::add_column_sums(slopes, column, std::span(x.out[1].line<float>(0) + first + column, count));
        });
      });
  copy(dx, x.out[0]);
}

}  // namespace tightfit::cpu
