// Attention within each line, masked to each query's own row. Scores are [line, head, query, key].
#include <algorithm>
#include <cmath>
#include <optional>

#include "backends/xla/stablehlo/ops.h"
#include "backends/xla/stablehlo/position_terms.h"
#include "backends/xla/stablehlo/random.h"
#include "base/random.h"

namespace tightfit::stablehlo {
namespace {

// A masked score. Its exponential is zero even less `kLeastPeak`, so a filler query's probabilities all are.
constexpr double kMasked = -1e30;
constexpr double kLeastPeak = -1e29;
// A longer line's queries go in tiles, one after another, so that memory grows with its length and not the square.
constexpr int64_t kTileQueries = 512;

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
        lines_(x.extent == Extent::tokens && x.setting.line_length > 0 ? x.in[0].dims[0] / x.setting.line_length : 1),
        queries_(x.in[0].dims[0] / lines_),
        keys_(x.in[1].dims[0] / lines_),
        head_size_(x.in[0].dims[1] / op.heads),
        group_(x.in[0].dims[1] / x.in[1].dims[1]) {
    const Tensor in_row = lies_in(x.in[3], x.in[0].dims[0]);
    const auto of_own_row = [&](const Tensor& spans, int64_t index) {
      return sum(select(in_row, reshape(column(spans, index), {1, spans.dims[0]}), 0), 1);
    };
    const Tensor row_start = of_own_row(x.in[4], 0);
    Tensor first = row_start;
    Tensor count = of_own_row(x.in[4], 1);
    if (op.causal) {
      const Tensor query = iota(*x.function, first, 0);
      const Tensor later_queries = of_own_row(x.in[3], 0) + of_own_row(x.in[3], 1) - 1 - query;
      const Tensor up_to_own = select(count > 0, count - later_queries, 0);
      count = op.window > 0 ? min(up_to_own, static_cast<double>(op.window)) : up_to_own;
      first = first + up_to_own - count;
    } else if (op.window > 0) {
      const Tensor query = iota(*x.function, first, 0);
      const Tensor end = min(first + count, query + static_cast<double>(op.window));
      first = max(first, query - static_cast<double>(op.window - 1));
      count = select(count > 0, end - first, 0);
    }
    if (op.is_disentangled()) positions.emplace(op, x.in[op.positions_input()], x.in[op.positions_input() + 1]);
    row_start_ = each_query(convert(row_start, Element::u32));
    first_key_ = each_query(convert(first, Element::u32));
    key_count_ = each_query(convert(count, Element::u32));
    key_ = reshape(iota(*x.function, {Element::u32, {lines_ * keys_}}, 0), {lines_, 1, 1, keys_});
  }

  std::vector<Tile> tiles() const {
    if (x_->extent != Extent::tokens) return {{0, queries_, 0, keys_}};
    std::vector<Tile> tiles;
    for (int64_t first = 0; first < queries_; first += kTileQueries) {
      const int64_t end = std::min(queries_, first + kTileQueries);
      const int64_t first_key = op_.window > 0 ? std::max<int64_t>(0, first - op_.window) : 0;
      const int64_t end_key = op_.window > 0 ? std::min(keys_, end + op_.window) : keys_;
      tiles.push_back({first, end - first, first_key, (op_.causal ? end : end_key) - first_key});
    }
    return tiles;
  }

  double scale() const { return op_.scale(head_size_); }
  Tensor is_real(const Tile& tile) const { return of_queries(key_count_, tile) > 0; }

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

  // Each query's product with each key.
  static Tensor pairs(const Tensor& queries, const Tensor& keys, const Tile& tile) {
    return dot({slice(queries, 1, tile.first_query, tile.queries), 3, {0, 2}},
               {slice(keys, 1, tile.first_key, tile.keys), 3, {0, 2}});
  }
  // A key before the first that is seen wraps around to a large number.
  Tensor scores(const Tensor& q, const Tensor& k, const Tile& tile) const {
    const Tensor seen = key_of(tile) - of_queries(first_key_, tile) < of_queries(key_count_, tile);
    Tensor products = pairs(q, k, tile);
    if (positions) products = products + positions->scores(q, k, {tile.first_query, tile.queries});
    return select(seen, products * scale(), kMasked);
  }

  static Tensor sum_over_keys(const Tensor& weights, const Tensor& keys, const Tile& tile) {
    return convert(
        dot({convert(weights, keys.element), 3, {0, 1}}, {slice(keys, 1, tile.first_key, tile.keys), 1, {0, 2}}),
        keys.element);
  }
  // For all the keys of a line.
  Tensor sum_over_queries(const Tensor& weights, const Tensor& queries, const Tile& tile) const {
    const Tensor sums = dot({convert(weights, queries.element), 2, {0, 1}},
                            {slice(queries, 1, tile.first_query, tile.queries), 1, {0, 2}});
    return padded(sums, 2, tile.first_key, keys_);
  }

  Tensor dropped_out(const Tensor& x, const Tile& tile) const {
    if (op_.dropout == 0) return x;
    const auto key_word = [&](int64_t word) { return of_queries(each_query(column(x_->in[5], word)), tile); };
    // The terms of the element's number are multiplied apart, so that each score costs one addition.
    const Tensor head = iota(*x_->function, {Element::u32, {1, op_.heads, 1, 1}}, 1);
    const Tensor start = key_word(0) + (head * op::kDropoutHeadStride - of_queries(row_start_, tile)) * kMixStride;
    const Tensor keep = kept(start + key_of(tile) * kMixStride, key_word(1), op_.dropout);
    return select(keep, x * (1 / (1 - double{op_.dropout})), 0);
  }

  std::optional<PositionTerms> positions;

 private:
  Tensor each_query(const Tensor& x) const { return reshape(x, {lines_, 1, queries_, 1}); }
  static Tensor of_queries(const Tensor& x, const Tile& tile) { return slice(x, 2, tile.first_query, tile.queries); }
  Tensor key_of(const Tile& tile) const { return slice(key_, 3, tile.first_key, tile.keys); }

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
  Tensor key_;  // each key's number among all the tokens
};

void append(Tensor& earlier, const Tensor& part, const Tile& tile) {
  earlier = tile.first_query == 0 ? part : concatenate(earlier, part, 2);
}

// XLA's CPU compiler ignores barriers when it schedules, so a tile's input also depends on the results of the tile
// before. That changes it only where they are not finite.
Tensor after(const Tensor& input, std::initializer_list<Tensor> results, const Tile& tile) {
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
    const Tensor scores = lines.scores(q, k, tile);
    const Tensor peak = max(largest(scores, 3), kLeastPeak);
    const Tensor odds = exp(scores - peak);
    // A real query's peak alone gives 1.
    const Tensor total = max(sum(odds, 3), 1);
    append(y, Lines::sum_over_keys(lines.dropped_out(odds * (1 / total), tile), v, tile), tile);
    append(log_sums, select(lines.is_real(tile), peak + log(total), 0), tile);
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
  Tensors of_positions(lines.positions ? 2 : 0);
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
    const Tensor probabilities = exp(lines.scores(q, k, tile) - lines.from_columns(x.in.back(), tile));
    const Tensor used = lines.dropped_out(probabilities, tile);
    const Tensor effects = used * Lines::pairs(dy, v, tile);
    const Tensor by_product = (effects - probabilities * sum(effects, 3)) * lines.scale();
    Tensor of_queries = Lines::sum_over_keys(by_product, k, tile);
    Tensor of_keys = lines.sum_over_queries(by_product, q, tile);
    if (lines.positions) {
      const auto further = lines.positions->gradients(by_product, q, k, {tile.first_query, tile.queries});
      of_queries = convert(widened(of_queries) + further.queries, q.element);
      of_keys = of_keys + further.keys;
      add(of_positions[0], further.position_keys, tile);
      add(of_positions[1], further.position_queries, tile);
    }
    append(dq, of_queries, tile);
    add(dk, of_keys, tile);
    add(dv, lines.sum_over_queries(used, dy, tile), tile);
  }
  Tensors gradients = {lines.matrix_of(dq), lines.shared_matrix_of(dk, k.element),
                       lines.shared_matrix_of(dv, v.element)};
  gradients.insert(gradients.end(), of_positions.begin(), of_positions.end());
  return gradients;
}

}  // namespace tightfit::stablehlo
