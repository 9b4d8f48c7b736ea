// Attention within each line, masked to each query's own row. Scores are [line, head, query, key].
#include <cmath>

#include "backends/xla/stablehlo/ops.h"
#include "backends/xla/stablehlo/random.h"
#include "base/random.h"

namespace tightfit::stablehlo {
namespace {

// A masked score. Its exponential is zero even less `kLeastPeak`, so a filler query's probabilities all are.
constexpr double kMasked = -1e30;
constexpr double kLeastPeak = -1e29;

class Lines {
 public:
  // Queries that stand for whole rows are few, so they make one line, which looks at all the keys.
  Lines(const op::Attention& op, const Operands& x)
      : op_(op),
        x_(&x),
        lines_(x.extent == Extent::tokens && x.setting.line_length > 0 ? x.in[0].dims[0] / x.setting.line_length : 1),
        queries_(x.in[0].dims[0] / lines_),
        keys_(x.in[1].dims[0] / lines_),
        head_size_(x.in[0].dims[1] / op.heads) {
    const Tensor in_row = lies_in(x.in[3], x.in[0].dims[0]);
    const auto of_own_row = [&](int64_t index) {
      const Tensor each_row = reshape(column(x.in[4], index), {1, x.in[4].dims[0]});
      return each_query(convert(sum(select(in_row, each_row, 0), 1), Element::u32));
    };
    first_key_ = of_own_row(0);
    key_count_ = of_own_row(1);
    key_ = reshape(iota(*x.function, {Element::u32, {lines_ * keys_}}, 0), {lines_, 1, 1, keys_});
  }

  double scale() const { return 1 / std::sqrt(static_cast<double>(head_size_)); }
  Tensor is_real() const { return key_count_ > 0; }

  // Each query's product with each key, from a matrix of each.
  Tensor pairs(const Tensor& of_queries, const Tensor& of_keys) const {
    return dot({by_head(of_queries), 3, {0, 2}}, {by_head(of_keys), 3, {0, 2}});
  }
  // A key before the row's first wraps around to a large number.
  Tensor scores() const {
    return select(key_ - first_key_ < key_count_, pairs(x_->in[0], x_->in[1]) * scale(), kMasked);
  }

  Tensor sum_over_keys(const Tensor& weights, const Tensor& of_keys) const { return weighted(weights, 3, of_keys); }
  Tensor sum_over_queries(const Tensor& weights, const Tensor& of_queries) const {
    return weighted(weights, 2, of_queries);
  }

  Tensor dropped_out(const Tensor& x) const {
    if (op_.dropout == 0) return x;
    // The terms of the element's number are multiplied apart, so that each score costs one addition.
    const Tensor head = iota(*x_->function, {Element::u32, {1, op_.heads, 1, 1}}, 1);
    const Tensor start = each_query(column(x_->in[5], 0)) + (head * op::kDropoutHeadStride - first_key_) * kMixStride;
    const Tensor keep = kept(start + key_ * kMixStride, each_query(column(x_->in[5], 1)), op_.dropout);
    return select(keep, x * (1 / (1 - double{op_.dropout})), 0);
  }

  // Between [line, head, query, 1] and a matrix with a column for each head.
  Tensor to_columns(const Tensor& x) const {
    return reshape(transpose(x, {0, 2, 1, 3}), {lines_ * queries_, op_.heads});
  }
  Tensor from_columns(const Tensor& x) const {
    return transpose(reshape(x, {lines_, queries_, op_.heads, 1}), {0, 2, 1, 3});
  }

 private:
  Tensor each_query(const Tensor& x) const { return reshape(x, {lines_, 1, queries_, 1}); }
  Tensor by_head(const Tensor& x) const { return reshape(x, {lines_, x.dims[0] / lines_, op_.heads, head_size_}); }

  Tensor weighted(const Tensor& weights, int64_t summed_axis, const Tensor& x) const {
    const Tensor sums = dot({convert(weights, x.element), summed_axis, {0, 1}}, {by_head(x), 1, {0, 2}});
    return reshape(transpose(convert(sums, x.element), {0, 2, 1, 3}), {lines_ * sums.dims[2], x.dims[1]});
  }

  op::Attention op_;
  const Operands* x_;
  int64_t lines_;
  int64_t queries_;  // in a line
  int64_t keys_;
  int64_t head_size_;
  Tensor first_key_;  // of each query's row
  Tensor key_count_;
  Tensor key_;  // each key's number among all the tokens
};

}  // namespace

Tensors lower(const op::Attention& op, const Operands& x) {
  const Lines lines(op, x);
  const Tensor scores = lines.scores();
  const Tensor peak = max(largest(scores, 3), kLeastPeak);
  const Tensor odds = exp(scores - peak);
  // A real query's peak alone gives 1.
  const Tensor total = max(sum(odds, 3), 1);
  return {lines.sum_over_keys(lines.dropped_out(odds * (1 / total)), x.in[2]),
          lines.to_columns(select(lines.is_real(), peak + log(total), 0))};
}

Tensors lower(const op::AttentionGrad& op, const Operands& x) {
  const Lines lines(op.forward, x);
  const Tensor& dy = x.in[x.in.size() - 2];
  const Tensor probabilities = exp(lines.scores() - lines.from_columns(x.in.back()));
  const Tensor used = lines.dropped_out(probabilities);
  const Tensor effects = used * lines.pairs(dy, x.in[2]);
  const Tensor by_product = (effects - probabilities * sum(effects, 3)) * lines.scale();
  return {lines.sum_over_keys(by_product, x.in[1]), lines.sum_over_queries(by_product, x.in[0]),
          lines.sum_over_queries(used, dy)};
}

}  // namespace tightfit::stablehlo
