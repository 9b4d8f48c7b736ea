#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/attention.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/position_terms-inl.h"
#include "graph/ops/attention.h"

HWY_BEFORE_NAMESPACE();
namespace tightfit::cpu::kernel::HWY_NAMESPACE {
namespace {

// The products of a tile's lines with its keys' columns.
void pair_up(const Head& head, const Tile& tile, Panel lines, Panel columns, Panel products) {
  multiply(head.q.dtype, plain(lines), columns.from_column(tile.keys.first), tile.queries, head.size, tile.keys.count(),
           products.from_column(tile.keys.first));
}

void sum_over_keys(const Head& head, const Tile& tile, Panel weights, Panel of_keys, Panel sums) {
  multiply(head.q.dtype, plain(weights.from_column(tile.keys.first)), of_keys.from_line(tile.keys.first), tile.queries,
           tile.keys.count(), head.size, sums);
}

void add_over_queries(const Head& head, const Tile& tile, Panel weights, Panel of_queries, Panel totals) {
  multiply(head.q.dtype, transposed(weights.from_column(tile.keys.first)), of_queries, tile.keys.count(), tile.queries,
           head.size, totals.from_line(tile.keys.first), true);
}

float score_scale(const Head& head) { return static_cast<float>(head.op->scale(head.size)); }

DropoutMask mask_of(const Head& head, const Tile& tile, int64_t query, Keys seen) {
  return {head.op->dropout, head.op->dropout > 0 ? head.keys[query] : Key{},
          static_cast<uint32_t>(tile.head * op::kDropoutHeadStride + seen.first)};
}

// Turns a query's products with the keys into probabilities, after dropout.
HWY_FLATTEN void softmax(const Head& head, const Tile& tile, int64_t query, float* all_scores) {
  constexpr float kLowest = std::numeric_limits<float>::lowest();
  const Keys seen = seen_by(head, query);
  const int64_t keys = seen.count();
  float* scores = all_scores + seen.first;
  const float scale = score_scale(head);
  Floats running = all(kLowest);
  each_vector(keys,
              [&](int64_t i, auto n) HWY_ATTR { running = hn::Max(running, used(load(scores + i, n), n, kLowest)); });
  const float largest = hn::ReduceMax(kFloats, running);
  running = all(0);
  each_vector(keys, [&](int64_t i, auto n) HWY_ATTR {
    const Floats weight = used(exponential((load(scores + i, n) - all(largest)) * all(scale)), n, 0);
    running = running + weight;
    store(weight, scores + i, Whole{});
  });
  const float total = sum(running);
  head.log_sums.line<float>(query)[tile.head] = largest * scale + std::log(total);

  const DropoutMask mask = mask_of(head, tile, query, seen);
  const bool drops = head.op->dropout > 0;
  for (int64_t i = 0; i < keys; i += kLanes) {
    const Floats probability = load(scores + i, Whole{}) * all(1 / total);
    store(drops ? probability * mask.at(i) : probability, scores + i, Whole{});
  }
  tile.zero_unseen(seen, all_scores);
}

// Turns the scores into probabilities after dropout, and the gradients from being by those to being by the products.
HWY_FLATTEN void softmax_grad(const Head& head, const Tile& tile, int64_t query, float* all_scores,
                              float* all_gradients) {
  const Keys seen = seen_by(head, query);
  const int64_t keys = seen.count();
  float* scores = all_scores + seen.first;
  float* gradients = all_gradients + seen.first;
  const float scale = score_scale(head);
  const float log_sum = head.log_sums.line<float>(query)[tile.head];
  const DropoutMask mask = mask_of(head, tile, query, seen);
  const bool drops = head.op->dropout > 0;
  Floats running = all(0);
  each_vector(keys, [&](int64_t i, auto n) HWY_ATTR {
    const Floats probability = used(exponential(hn::MulSub(load(scores + i, n), all(scale), all(log_sum))), n, 0);
    const Floats gradient = drops ? load(gradients + i, n) * mask.at(i) : load(gradients + i, n);
    running = hn::MulAdd(probability, gradient, running);
    store(probability, scores + i, Whole{});
    store(gradient, gradients + i, Whole{});
  });
  const float expected = sum(running);
  for (int64_t i = 0; i < keys; i += kLanes) {
    const Floats probability = load(scores + i, Whole{});
    store(probability * (load(gradients + i, Whole{}) - all(expected)) * all(scale), gradients + i, Whole{});
    if (drops) store(probability * mask.at(i), scores + i, Whole{});
  }
  tile.zero_unseen(seen, all_scores);
  tile.zero_unseen(seen, all_gradients);
}

// Caps a query's products softly, and writes the derivative of each to `slopes`.
HWY_FLATTEN void cap_softly(const Head& head, int64_t query, float* scores, float* slopes) {
  const Keys seen = seen_by(head, query);
  const float cap = head.op->soft_cap / score_scale(head);
  each_vector(seen.count(), [&](int64_t i, auto n) HWY_ATTR {
    const Floats share = hyperbolic_tangent(load(scores + seen.first + i, n) * all(1 / cap));
    store(share * all(cap), scores + seen.first + i, n);
    store(hn::NegMulAdd(share, share, all(1)), slopes + i, n);
  });
}

HWY_FLATTEN void cap_softly_grad(const Head& head, int64_t query, const float* slopes, float* all_gradients) {
  const Keys seen = seen_by(head, query);
  float* gradients = all_gradients + seen.first;
  each_vector(seen.count(), [&](int64_t i, auto n)
                                HWY_ATTR { store(load(gradients + i, n) * load(slopes + i, n), gradients + i, n); });
}

std::optional<DistanceBiases> distance_biases(const Head& head, Workspace& work) {
  if (!head.op->has_distance_biases) return std::nullopt;
  return DistanceBiases(head, work);
}

std::optional<PositionTerms> position_terms(const Head& head, Workspace& work, Panel k) {
  if (!head.op->is_disentangled()) return std::nullopt;
  return PositionTerms(head, work, k);
}

void attention(const Head& head, Matrix y) {
  const int64_t keys = head.k.height;
  Workspace work(head);
  const Panel k = work.copy_of(head.k, head.index);
  const Panel k_transposed = work.transpose_of(k, keys);
  const std::optional<PositionTerms> positions = position_terms(head, work, k);
  const Panel v = work.copy_of(head.v, head.index);
  const Panel lines = work.panel(kTileQueries, head.size);
  const Panel scores = work.scores(keys);
  float* slopes = work.panel(1, keys).data;
  const std::optional<DistanceBiases> biases = distance_biases(head, work);

  each_tile(head, [&](const Tile& tile) HWY_ATTR {
    work.read(tile.of(head.q), tile.head, lines);
    pair_up(head, tile, lines, k_transposed, scores);
    if (positions) positions->add_to_scores(tile, lines, scores);
    if (biases) biases->add_to_scores(tile, scores);
    for (int64_t i = 0; i < tile.queries; ++i) {
      if (head.op->soft_cap > 0) cap_softly(head, tile.first + i, scores[i], slopes);
      softmax(head, tile, tile.first + i, scores[i]);
    }
    sum_over_keys(head, tile, scores, v, lines);
    work.write(lines, tile.of(y), tile.head);
  });
}

void attention_grad(const Head& head, Matrix dy, Matrix dq, Matrix dk, Matrix dv) {
  const int64_t keys = head.k.height;
  Workspace work(head);
  const Panel k = work.copy_of(head.k, head.index);
  const Panel k_transposed = work.transpose_of(k, keys);
  const Panel v_total = work.copy_of(head.v, head.index);  // holds v itself only until that is transposed
  const Panel v_transposed = work.transpose_of(v_total, keys);
  const Panel k_total = work.panel(keys, head.size);
  for (const Panel total : {k_total, v_total}) std::fill_n(total.data, keys * total.stride, 0.0F);
  const Panel q_lines = work.panel(kTileQueries, head.size);
  const Panel dy_lines = work.panel(kTileQueries, head.size);
  const Panel scores = work.scores(keys);
  const Panel gradients = work.scores(keys);
  std::optional<PositionTerms> positions = position_terms(head, work, k);
  if (positions) positions->start_gradients(work);
  float* slopes = work.panel(1, keys).data;
  const std::optional<DistanceBiases> biases = distance_biases(head, work);
  each_tile(head, [&](const Tile& tile) HWY_ATTR {
    work.read(tile.of(head.q), tile.head, q_lines);
    work.read(tile.of(dy), tile.head, dy_lines);
    pair_up(head, tile, q_lines, k_transposed, scores);
    if (positions) positions->add_to_scores(tile, q_lines, scores);
    if (biases) biases->add_to_scores(tile, scores);
    pair_up(head, tile, dy_lines, v_transposed, gradients);
    for (int64_t i = 0; i < tile.queries; ++i) {
      if (head.op->soft_cap > 0) cap_softly(head, tile.first + i, scores[i], slopes);
      softmax_grad(head, tile, tile.first + i, scores[i], gradients[i]);
      if (head.op->soft_cap > 0) cap_softly_grad(head, tile.first + i, slopes, gradients[i]);
    }
    if (biases) biases->add_gradients(tile, gradients);
    add_over_queries(head, tile, scores, dy_lines, v_total);
    add_over_queries(head, tile, gradients, q_lines, k_total);
    const Panel dq_lines = dy_lines;
    sum_over_keys(head, tile, gradients, k, dq_lines);
    if (positions) positions->add_gradients(tile, gradients, q_lines, dq_lines);
    work.write(dq_lines, tile.of(dq), tile.head);
  });
  if (positions) positions->finish_gradients(k, k_total);
  if (biases) biases->finish_gradients();
  work.write(k_total, dk, head.index);
  work.write(v_total, dv, head.index);
}

// What `attention_grad` carves out, which covers `attention`, for vectors of any width up to 512 bits.
int64_t attention_scratch_floats(int64_t longest_row, int64_t head_size, int64_t position_lines) {
  const int64_t keys = round_up(longest_row, 32);
  const int64_t size = round_up(head_size, 32);
  const int64_t lines = round_up(position_lines, 32);
  const int64_t of_positions = lines > 0 ? 2 * keys + 4 * lines * size + (kTileQueries + 2 * keys) * (lines + 32) : 0;
  return 5 * keys * size + keys + 2 * kTileQueries * (keys + 32 + size) + of_positions;
}

}  // namespace
}  // namespace tightfit::cpu::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tightfit::cpu::kernel {

HWY_EXPORT(attention);
void attention(const Head& head, Matrix y) { HWY_DYNAMIC_DISPATCH(attention)(head, y); }

HWY_EXPORT(attention_grad);
void attention_grad(const Head& head, Matrix dy, Matrix dq, Matrix dk, Matrix dv) {
  HWY_DYNAMIC_DISPATCH(attention_grad)(head, dy, dq, dk, dv);
}

HWY_EXPORT(attention_scratch_floats);
int64_t attention_scratch_floats(int64_t longest_row, int64_t head_size, int64_t position_lines) {
  return HWY_DYNAMIC_DISPATCH(attention_scratch_floats)(longest_row, head_size, position_lines);
}

}  // namespace tightfit::cpu::kernel
#endif
