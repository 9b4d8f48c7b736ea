// Attention within each line, masked to each query's own row. Scores are [line, head, query, key].
#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "backends/xla/stablehlo/ops.h"
#include "backends/xla/stablehlo/position_terms.h"
#include "backends/xla/stablehlo/random.h"
#include "backends/xla/stablehlo/shifted_product.h"
#include "base/random.h"

namespace tightfit::stablehlo {
namespace {

// Lower than any score, and far from overflowing.
constexpr double kMasked = -1e30;
// Keeps a filler query, which sees no key, from dividing by zero. A real query's odds add up to about 1 or more.
constexpr double kLeastOdds = 1e-30;

// A longer line's queries go in tiles, one after another, so that memory grows with its length and not the square.
constexpr int64_t kTileQueries = 512;
// With more keys than these, a pass over the scores costs enough to be avoided: in the backward pass by a less exact
// sum, and in the forward pass by a further product.
constexpr int64_t kMostKeysSummedExactly = 256;
constexpr int64_t kMostKeysInF32 = 512;

// Some queries of every line, and the keys that any of them can see.
struct Tile {
  int64_t first_query;
  int64_t queries;
  int64_t first_key;
  int64_t keys;
};

class Lines {
 public:
  // Queries that stand for whole rows are few, so they make one line, which looks at all the keys.
  Lines(const op::Attention& op, const Operands& x)
      : op_(op),
        x_(&x),
        lines_(x.extent == Extent::tokens && x.setting.extents.line_length > 0
                   ? x.in[0].dims[0] / x.setting.extents.line_length
                   : 1),
        queries_(x.in[0].dims[0] / lines_),
        keys_(x.in[1].dims[0] / lines_),
        head_size_(x.in[0].dims[1] / op.heads),
        group_(x.in[0].dims[1] / x.in[1].dims[1]) {
    const Tensor in_row = lies_in(x.in[3], x.in[0].dims[0]);
    const auto of_own_row = [&](const Tensor& spans, int64_t index) {
      return sum(select(in_row, reshape(column(spans, index), {1, spans.dims[0]}), 0), 1);
    };
    // Keys are numbered within their line.
    const Tensor row_start = of_own_row(binary("remainder", x.in[4], static_cast<double>(keys_)), 0);
    Tensor first = row_start;
    Tensor count = of_own_row(x.in[4], 1);
    if (op.causal) {
      const Tensor query = iota(*x.function, first, 0);
      const Tensor later_queries = of_own_row(x.in[3], 0) + of_own_row(x.in[3], 1) - 1 - query;
      const Tensor up_to_own = select(count > 0, count - later_queries, 0);
      count = op.window > 0 ? min(up_to_own, static_cast<double>(op.window)) : up_to_own;
      first = first + up_to_own - count;
    } else if (op.window > 0) {
      const Tensor query = reshape(iota(*x.function, {Element::i32, {lines_, queries_}}, 1), first.dims);
      const Tensor end = min(first + count, query + static_cast<double>(op.window));
      first = max(first, query - static_cast<double>(op.window - 1));
      count = select(count > 0, end - first, 0);
    }
    if (op.is_disentangled()) positions.emplace(op, x.in[op.positions_input()], x.in[op.positions_input() + 1]);
    if (op.has_distance_biases) biases.emplace(op, x.in[op.positions_input()], scale());
    row_start_ = each_query(convert(row_start, Element::u32));
    first_key_ = each_query(convert(first, Element::u32));
    key_count_ = each_query(convert(count, Element::u32));
  }

  std::vector<Tile> tiles() const {
    if (x_->extent != Extent::tokens) return {{0, queries_, 0, keys_}};
    // Every tile reads the keys again. Small ones pay where they skip keys, or where their scores take 32 bits.
    const int64_t most = narrows_scores() && !op_.causal && op_.window == 0 ? 2 * kTileQueries : kTileQueries;
    std::vector<Tile> tiles;
    for (int64_t first = 0; first < queries_; first += most) {
      const int64_t end = std::min(queries_, first + most);
      const int64_t first_key = op_.window > 0 ? std::max<int64_t>(0, first - op_.window) : 0;
      const int64_t end_key = op_.window > 0 ? std::min(keys_, end + op_.window) : keys_;
      tiles.push_back({first, end - first, first_key, (op_.causal ? end : end_key) - first_key});
    }
    return tiles;
  }

  // Pooled queries look at every key of the batch, but are too few for their scores to cost much.
  bool has_more_keys(const Tile& tile, int64_t keys) const { return x_->extent == Extent::tokens && tile.keys > keys; }

  // Whether shifted scores are written to memory in 16 bits.
  bool narrows_scores() const {
    return x_->setting.products != Products::fused && x_->in[0].element != Element::f32 && op_.position_tables() == 0 &&
           op_.soft_cap == 0;
  }

  // Whether the forward pass finds its peaks by a product of its own, which on long lines costs less than f32 scores
  // do. A rough peak will do, but bf16's would be too rough, and a decoder's unshifted scores can overflow f16.
  bool finds_peaks_apart(const Tile& tile) const {
    return narrows_scores() && x_->in[0].element == Element::f16 && !op_.causal && has_more_keys(tile, kMostKeysInF32);
  }

  double scale() const { return op_.scale(head_size_); }

  // [line, query or key, head, feature], from a matrix of queries or of keys.
  Tensor heads_of(const Tensor& x) const {
    const int64_t length = x.dims[0] / lines_;
    const int64_t heads = x.dims[1] / head_size_;
    if (heads == op_.heads) return reshape(x, {lines_, length, heads, head_size_});
    return reshape(
        stretched(reshape(x, {lines_, length, heads, 1, head_size_}), {lines_, length, heads, group_, head_size_}),
        {lines_, length, op_.heads, head_size_});
  }
  // A matrix of queries, from [line, head, query, any].
  Tensor matrix_of(const Tensor& x) const {
    return reshape(transpose(x, {0, 2, 1, 3}), {lines_ * x.dims[2], x.dims[1] * x.dims[3]});
  }
  // A matrix of keys, from each head of queries' share in it.
  Tensor shared_matrix_of(const Tensor& x, Element element) const {
    const int64_t heads = op_.heads / group_;
    const Tensor sums = group_ == 1 ? x : sum(reshape(x, {lines_, heads, group_, keys_, head_size_}), 2);
    return matrix_of(convert(reshape(sums, {lines_, heads, keys_, head_size_}), element));
  }
  // [line, head, query, 1], from a matrix with a column for each head.
  Tensor from_columns(const Tensor& x, const Tile& tile) const {
    return of_queries(transpose(reshape(x, {lines_, queries_, op_.heads, 1}), {0, 2, 1, 3}), tile);
  }

  // A tile's part of the queries, or of anything else that is [line, query, head, feature].
  static Tensor own_queries(const Tensor& x, const Tile& tile) { return slice(x, 1, tile.first_query, tile.queries); }
  static Tensor own_keys(const Tensor& x, const Tile& tile) { return slice(x, 1, tile.first_key, tile.keys); }

  // The product of each of a tile's queries with each of its keys, to the precision of their type.
  static Tensor pairs(const Tensor& queries, const Tensor& keys) {
    return narrow_dot({queries, 3, {0, 2}}, {keys, 3, {0, 2}});
  }

  // Before the scale and the mask.
  Tensor exact_scores(const Tensor& q, const Tensor& k, const Tile& tile) const {
    Tensor scores = dot({own_queries(q, tile), 3, {0, 2}}, {own_keys(k, tile), 3, {0, 2}});
    if (positions) scores = scores + positions->scores(q, k, {tile.first_query, tile.queries});
    if (biases) scores = scores + biases->scores({tile.first_query, tile.queries}, keys_);
    return op_.soft_cap > 0 ? tanh(scores * (scale() / op_.soft_cap)) * (op_.soft_cap / scale()) : scores;
  }

  // Takes a gradient back through the soft cap, if there is one. `scores` are the exact ones.
  Tensor before_cap(const Tensor& gradient, const Tensor& scores) const {
    if (op_.soft_cap == 0) return gradient;
    const Tensor share = scores * (scale() / op_.soft_cap);
    return gradient * (1 - share * share);
  }

  // A key before the first that is seen wraps around to a large number.
  Tensor where_seen(const Tensor& x, double otherwise, const Tile& tile) const {
    return select(keys_times(1, tile) - of_queries(first_key_, tile) < of_queries(key_count_, tile), x, otherwise);
  }

  // For all the keys of a line. A sum that is not yet whole stays in f32.
  Tensor sum_over_queries(const Tensor& weights, const Tensor& queries, const Tile& tile) const {
    const auto product = group_ == 1 && tile.queries == queries_ ? narrow_dot : dot;
    const Tensor sums = product({convert(weights, queries.element), 2, {0, 1}}, {queries, 1, {0, 2}});
    return padded(slice(sums, 3, 0, head_size_), 2, tile.first_key, keys_);
  }

  // What makes up for dropout.
  double gain() const { return 1 / (1 - double{op_.dropout}); }

  Tensor dropped_out(const Tensor& x, const Tile& tile) const {
    if (op_.dropout == 0) return x;
    const auto key_word = [&](int64_t word) { return of_queries(each_query(column(x_->in[5], word)), tile); };
    const Tensor row_start = of_queries(row_start_, tile);
    const Tensor of_heads = series({1, op_.heads, 1, 1}, 0, op::kDropoutHeadStride * kMixStride);
    // A TPU multiplies integers slowly, so there each score costs one addition. A GPU would spend a kernel on that.
    const Tensor counter = x_->setting.products == Products::fused
                               ? key_word(0) - row_start * kMixStride + of_heads + keys_times(kMixStride, tile)
                               : (keys_times(1, tile) - row_start) * kMixStride + key_word(0) + of_heads;
    const Tensor keep = kept(counter, key_word(1), op_.dropout);
    return select(keep, x, 0);
  }

  std::optional<PositionTerms> positions;
  std::optional<DistanceBiases> biases;

 private:
  Tensor each_query(const Tensor& x) const { return reshape(x, {lines_, 1, queries_, 1}); }
  static Tensor of_queries(const Tensor& x, const Tile& tile) { return slice(x, 2, tile.first_query, tile.queries); }

  // `first`, `first` + `step` and so on along one axis, wrapping around.
  Tensor series(const Dims& dims, uint32_t first, uint32_t step) const {
    std::vector<double> values(std::ranges::max(dims));
    for (double& value : values) value = std::exchange(first, first + step);
    return literal(*x_->function, {Element::u32, dims}, values);
  }
  Tensor keys_times(uint32_t factor, const Tile& tile) const {
    return series({1, 1, 1, tile.keys}, static_cast<uint32_t>(tile.first_key) * factor, factor);
  }

  op::Attention op_;
  const Operands* x_;
  int64_t lines_;
  int64_t queries_;  // in a line
  int64_t keys_;
  int64_t head_size_;
  int64_t group_;     // heads of queries for each head of keys
  Tensor row_start_;  // of each query
  Tensor first_key_;  // that each query sees
  Tensor key_count_;
};

void append(Tensor& earlier, const Tensor& part, const Tile& tile) {
  earlier = tile.first_query == 0 ? part : concatenate(earlier, part, 2);
}

// From [line, head, query, 1] to [line, query, head, 1], and back.
Tensor heads_swapped(const Tensor& x) { return transpose(x, {0, 2, 1, 3}); }

// XLA's CPU compiler ignores barriers when it schedules, so a tile's input also depends on the results of the tile
// before. That changes it only where they are not finite.
Tensor after(const Tensor& input, std::initializer_list<Tensor> results, const Tile& tile) {
  if (input.function->products() == Products::stored) return input;
  Tensor sign = filled(*input.function, {Element::f32, {1, 1, 1, 1}}, 0);
  for (Tensor result : results) {
    for (const int64_t axis : {0, 1, 2, 3}) result = slice(result, axis, axis == 2 ? tile.first_query - 1 : 0, 1);
    sign = sign + widened(result);
  }
  return select(is_finite(sign), input, convert(sign, input.element));
}

void add(Tensor& total, const Tensor& part, const Tile& tile) { total = tile.first_query == 0 ? part : total + part; }

}  // namespace

Tensors lower(const op::Attention& op, const Operands& x) {
  const Lines lines(op, x);
  Tensor q = lines.heads_of(x.in[0]);
  const Tensor k = lines.heads_of(x.in[1]);
  const Tensor v = lines.heads_of(x.in[2]);
  Tensor y;
  Tensor log_sums;
  for (const Tile& tile : lines.tiles()) {
    if (tile.first_query > 0) {
      x.function->barrier({&q, &y, &log_sums});
      q = after(q, {y}, tile);
    }
    const bool apart = lines.finds_peaks_apart(tile);
    const Tensor own_q = Lines::own_queries(q, tile);
    const Tensor wide_k = apart ? keys_for_shifts(Lines::own_keys(k, tile)) : Tensor{};
    const Tensor scores =
        apart ? Lines::pairs(padded(own_q, 3, 0, wide_k.dims[3]), wide_k) : lines.exact_scores(q, k, tile);
    const Tensor peak = largest(lines.where_seen(scores, kMasked, tile), 3);
    const Tensor shifted =
        apart ? Lines::pairs(queries_with_shifts(own_q, heads_swapped(peak)), wide_k) : scores - peak;
    const Tensor odds = lines.where_seen(exp(shifted * lines.scale()), 0, tile);
    const Tensor total = sum(odds + kLeastOdds, 3);
    // Dividing comes last, so that one pass over the scores gives both the odds and their sum.
    const Tensor used = convert(lines.dropped_out(odds, tile), v.element);
    const Tensor sums = dot({used, 3, {0, 1}}, {Lines::own_keys(v, tile), 1, {0, 2}});
    append(y, convert(sums * lines.gain() / total, v.element), tile);
    append(log_sums, select(peak > kMasked / 2, peak * lines.scale() + log(total), 0), tile);
  }
  return {lines.matrix_of(y), lines.matrix_of(log_sums)};
}

Tensors lower(const op::AttentionGrad& op, const Operands& x) {
  const Lines lines(op.forward, x);
  Tensor q = lines.heads_of(x.in[0]);
  const Tensor k = lines.heads_of(x.in[1]);
  const Tensor v = lines.heads_of(x.in[2]);
  Tensor dy = lines.heads_of(x.in[x.in.size() - 2]);
  Tensor dq;
  Tensor dk;
  Tensor dv;
  Tensors of_positions(op.forward.position_tables());
  const Tensor y = lines.heads_of(x.in[x.in.size() - 3]);
  const std::vector<Tile> tiles = lines.tiles();
  // Where the forward pass is recomputed, this keeps the compiler from saving all its tiles' scores for use here.
  if (tiles.size() > 1) x.function->barrier({&q, &dy});
  for (const Tile& tile : tiles) {
    if (tile.first_query > 0) {
      x.function->barrier({&q, &dy, &dq, &dk, &dv});
      q = after(q, {dq, dk, dv}, tile);
      dy = after(dy, {dq, dk, dv}, tile);
      for (Tensor& table : of_positions) x.function->barrier({&q, &table});
    }
    const Tensor log_sums = lines.from_columns(x.in.back(), tile);
    const Tensor own_dy = Lines::own_queries(dy, tile);
    Tensor own_q = Lines::own_queries(q, tile);
    Tensor own_k = Lines::own_keys(k, tile);
    if (lines.narrows_scores()) {
      own_q = queries_with_shifts(own_q, heads_swapped(log_sums * (1 / lines.scale())));
      own_k = keys_for_shifts(own_k);
    }
    const Tensor scores = lines.narrows_scores() ? Lines::pairs(own_q, own_k) : lines.exact_scores(q, k, tile);
    const Tensor shifted = lines.narrows_scores() ? scores * lines.scale() : scores * lines.scale() - log_sums;
    const Tensor probabilities = lines.where_seen(exp(shifted), 0, tile);
    const Tensor used = lines.dropped_out(probabilities * lines.gain(), tile);
    // A product may overflow f16 at a pair that is masked.
    const Tensor effects = lines.where_seen(used * Lines::pairs(own_dy, Lines::own_keys(v, tile)), 0, tile);
    // The two sums are equal. The second saves a pass over the scores, but has the rounding of y, as FlashAttention
    // does.
    const Tensor all_effects = lines.has_more_keys(tile, kMostKeysSummedExactly)
                                   ? heads_swapped(sum(widened(own_dy) * widened(Lines::own_queries(y, tile)), 3))
                                   : sum(effects, 3);
    const Tensor by_product = lines.before_cap(effects - probabilities * all_effects, scores) * lines.scale();
    const Tensor wide_dq = narrow_dot({convert(by_product, k.element), 3, {0, 1}}, {own_k, 1, {0, 2}});
    Tensor of_queries = slice(wide_dq, 3, 0, q.dims[3]);
    Tensor of_keys = lines.sum_over_queries(by_product, own_q, tile);
    if (lines.positions) {
      const auto further = lines.positions->gradients(by_product, q, k, {tile.first_query, tile.queries});
      of_queries = of_queries + further.queries;
      of_keys = of_keys + further.keys;
      add(of_positions[0], further.position_keys, tile);
      add(of_positions[1], further.position_queries, tile);
    }
    if (lines.biases) add(of_positions[0], lines.biases->gradient(by_product, {tile.first_query, tile.queries}), tile);
    append(dq, convert(of_queries, q.element), tile);
    add(dk, of_keys, tile);
    add(dv, lines.sum_over_queries(used, own_dy, tile), tile);
  }
  Tensors gradients = {lines.matrix_of(dq), lines.shared_matrix_of(dk, k.element),
                       lines.shared_matrix_of(dv, v.element)};
  gradients.insert(gradients.end(), of_positions.begin(), of_positions.end());
  return gradients;
}

}  // namespace tightfit::stablehlo
