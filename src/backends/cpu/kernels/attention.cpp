#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/attention.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include "backends/cpu/kernels/vectors-inl.h"
#include "graph/ops/attention.h"

HWY_BEFORE_NAMESPACE();
namespace tightfit::cpu::kernel::HWY_NAMESPACE {
namespace {

// Queries go in tiles against the keys that they see, so scratch grows with the row's length and not its square.
constexpr int64_t kTileQueries = 48;
// A block of 6 lines by 2 vectors fills AVX2's 16 registers.
constexpr int64_t kBlockColumns = 2 * kLanes;

// An f32 matrix in scratch. Its lines are padded to whole blocks, and what the padding holds reaches no result.
struct Panel {
  float* data;
  int64_t stride;
  float* operator[](int64_t line) const { return data + line * stride; }
  Panel from_line(int64_t line) const { return {data + line * stride, stride}; }
  Panel from_column(int64_t column) const { return {data + column, stride}; }
};

// The left factor of a product, which is read an element at a time and so may be transposed.
struct Factor {
  const float* data;
  int64_t line_stride;
  int64_t depth_stride;
};
Factor plain(Panel panel) { return {panel.data, panel.stride, 1}; }
Factor transposed(Panel panel) { return {panel.data, 1, panel.stride}; }

template <size_t Lines>
HWY_INLINE void multiply_block(Factor a, Panel b, int64_t depth, Panel c, bool add) {
  std::array<Floats, Lines> left;
  std::array<Floats, Lines> right;
  HWY_UNROLL(6)
  for (size_t i = 0; i < Lines; ++i) {
    left[i] = add ? load(c[i], Whole{}) : all(0);
    right[i] = add ? load(c[i] + kLanes, Whole{}) : all(0);
  }
  for (int64_t k = 0; k < depth; ++k) {
    const Floats b_left = load(b[k], Whole{});
    const Floats b_right = load(b[k] + kLanes, Whole{});
    HWY_UNROLL(6)
    for (size_t i = 0; i < Lines; ++i) {
      const Floats factor = all(a.data[static_cast<int64_t>(i) * a.line_stride + k * a.depth_stride]);
      left[i] = hn::MulAdd(factor, b_left, left[i]);
      right[i] = hn::MulAdd(factor, b_right, right[i]);
    }
  }
  HWY_UNROLL(6)
  for (size_t i = 0; i < Lines; ++i) {
    store(left[i], c[i], Whole{});
    store(right[i], c[i] + kLanes, Whole{});
  }
}

// c = a b, or c += a b. These products are too small to repay a call into oneDNN.
HWY_NOINLINE void multiply(Factor a, Panel b, int64_t lines, int64_t depth, int64_t columns, Panel c,
                           bool add = false) {
  for (int64_t column = 0; column < columns; column += kBlockColumns) {
    int64_t line = 0;
    const auto blocks_of = [&]<size_t Lines>() HWY_ATTR {
      for (; line + int64_t{Lines} <= lines; line += Lines) {
        multiply_block<Lines>({a.data + line * a.line_stride, a.line_stride, a.depth_stride},
                              {b.data + column, b.stride}, depth, {c[line] + column, c.stride}, add);
      }
    };
    blocks_of.template operator()<6>();
    blocks_of.template operator()<3>();
    blocks_of.template operator()<1>();
  }
}

// Moves one head's columns between the row's matrices and panels, which it carves from the scratch.
class Workspace {
 public:
  explicit Workspace(const Head& head) : free_(head.scratch), size_(head.size) {}

  Panel panel(int64_t lines, int64_t columns) {
    const int64_t stride = round_up(columns, kBlockColumns);
    return {std::exchange(free_, free_ + lines * stride), stride};
  }

  // A softmax stores whole vectors from any column.
  Panel scores(int64_t keys) { return panel(kTileQueries, keys + kLanes); }

  void read(Matrix from, int64_t head, Panel to) const {
    with_element(from.dtype, [&]<class T>(T) HWY_ATTR {
      for (int64_t line = 0; line < from.height; ++line) copy(from.line<T>(line) + head * size_, to[line]);
    });
  }

  void write(Panel from, Matrix to, int64_t head) const {
    with_element(to.dtype, [&]<class T>(T) HWY_ATTR {
      for (int64_t line = 0; line < to.height; ++line) copy(from[line], to.line<T>(line) + head * size_);
    });
  }

  Panel copy_of(Matrix from, int64_t head) {
    const Panel to = panel(from.height, size_);
    read(from, head, to);
    return to;
  }

  Panel transpose_of(Panel from, int64_t lines) {
    const Panel to = panel(size_, lines);
    for (int64_t line = 0; line < lines; ++line) {
      for (int64_t column = 0; column < size_; ++column) to[column][line] = from[line][column];
    }
    return to;
  }

 private:
  template <class From, class To>
  HWY_INLINE void copy(const From* from, To* to) const {
    each_vector(size_, [=](int64_t i, auto n) HWY_ATTR { store(load(from + i, n), to + i, n); });
  }

  float* free_;
  int64_t size_;
};

// A run of a row's keys.
struct Keys {
  int64_t first;
  int64_t end;
  int64_t count() const { return end - first; }
};

Keys seen_by(const Head& head, int64_t query) {
  const int64_t place = head.k.height - head.q.height + query;
  const int64_t reach = head.op->window > 0 ? head.op->window : head.k.height;
  return {std::max<int64_t>(0, place - reach + 1),
          head.op->causal ? place + 1 : std::min(head.k.height, place + reach)};
}

// Some queries of one head, and the keys that any of them sees.
struct Tile {
  int64_t head;
  int64_t first;
  int64_t queries;
  Keys keys;

  Matrix of(const Matrix& x) const { return x.lines(first, queries); }
  void zero_unseen(Keys seen, float* scores) const {
    std::fill(scores + keys.first, scores + seen.first, 0.0F);
    std::fill(scores + seen.end, scores + keys.end, 0.0F);
  }
};

template <class Body>
HWY_INLINE void each_tile(const Head& head, Body body) {
  for (int64_t index = head.index * head.group; index < (head.index + 1) * head.group; ++index) {
    for (int64_t first = 0; first < head.q.height; first += kTileQueries) {
      const int64_t queries = std::min(kTileQueries, head.q.height - first);
      const int64_t first_key = seen_by(head, first).first / kBlockColumns * kBlockColumns;
      body(Tile{index, first, queries, {first_key, seen_by(head, first + queries - 1).end}});
    }
  }
}

// The products of a tile's lines with its keys' columns.
void pair_up(const Head& head, const Tile& tile, Panel lines, Panel columns, Panel products) {
  multiply(plain(lines), columns.from_column(tile.keys.first), tile.queries, head.size, tile.keys.count(),
           products.from_column(tile.keys.first));
}

void sum_over_keys(const Head& head, const Tile& tile, Panel weights, Panel of_keys, Panel sums) {
  multiply(plain(weights.from_column(tile.keys.first)), of_keys.from_line(tile.keys.first), tile.queries,
           tile.keys.count(), head.size, sums);
}

void add_over_queries(const Head& head, const Tile& tile, Panel weights, Panel of_queries, Panel totals) {
  multiply(transposed(weights.from_column(tile.keys.first)), of_queries, tile.keys.count(), tile.queries, head.size,
           totals.from_line(tile.keys.first), true);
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
    const Floats weight = used(hn::Exp(kFloats, (load(scores + i, n) - all(largest)) * all(scale)), n, 0);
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
    const Floats probability = used(hn::Exp(kFloats, hn::MulSub(load(scores + i, n), all(scale), all(log_sum))), n, 0);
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

// The two further terms of disentangled attention. Each query and each key is multiplied with the lines of a table
// that its distances reach, and a pair then looks up its two products.
class PositionTerms {
 public:
  PositionTerms(const Head& head, Workspace& work, Panel k)
      : head_(&head),
        keys_(head.k.height),
        lowest_(head.op->line_at(1 - keys_)),
        lines_(head.op->line_at(keys_ - 1) + 1 - lowest_),
        line_at_(reinterpret_cast<int32_t*>(work.panel(1, 2 * keys_).data) + keys_),
        position_keys_(work.copy_of(head.position_keys.lines(lowest_, lines_), head.index)),
        position_queries_(work.copy_of(head.position_queries.lines(lowest_, lines_), head.index)),
        position_keys_transposed_(work.transpose_of(position_keys_, lines_)),
        of_queries_(products(work, kTileQueries)),
        of_keys_(products(work, keys_)) {
    for (int64_t distance = 1 - keys_; distance < keys_; ++distance)
      line_at_[distance] = static_cast<int32_t>(head.op->line_at(distance) - lowest_);
    const Panel table = work.transpose_of(position_queries_, lines_);
    each_run_of_keys([&](int64_t first, int64_t count, Keys lines) HWY_ATTR {
      pair_with_lines(k.from_line(first), count, table, lines, of_keys_.from_line(first));
    });
  }

  void add_to_scores(const Tile& tile, Panel q, Panel scores) const {
    pair_with_lines(q, tile.queries, position_keys_transposed_, lines_of(tile), of_queries_);
    each_pair(tile, [&](int64_t i, int64_t key, int64_t line)
                        HWY_ATTR { scores[i][key] += of_queries_[i][line] + of_keys_[key][line]; });
  }

  void start_gradients(Workspace& work) {
    by_key_products_ = products(work, keys_);
    std::fill_n(by_key_products_.data, keys_ * by_key_products_.stride, 0.0F);
  }

  // `gradients` are by the tile's scores.
  void add_gradients(const Tile& tile, Panel gradients, Panel q, Panel dq) const {
    const Panel by_query_products = of_queries_;
    std::fill_n(by_query_products.data, tile.queries * by_query_products.stride, 0.0F);
    each_pair(tile, [&](int64_t i, int64_t key, int64_t line) HWY_ATTR {
      const float gradient = gradients[i][key];
      by_query_products[i][line] += gradient;
      by_key_products_[key][line] += gradient;
    });
    pass_back(by_query_products, tile.queries, lines_of(tile), {q, dq},
              {position_keys_, totals(head_->position_key_totals)});
  }

  void finish_gradients(Panel k, Panel dk) const {
    each_run_of_keys([&](int64_t first, int64_t count, Keys lines) HWY_ATTR {
      pass_back(by_key_products_.from_line(first), count, lines, {k.from_line(first), dk.from_line(first)},
                {position_queries_, totals(head_->position_query_totals)});
    });
  }

 private:
  struct Operand {
    Panel values;
    Panel gradients;
  };

  // With a stride that is no power of two at the usual sizes, so that neighbouring lines fall in different cache sets.
  Panel products(Workspace& work, int64_t height) const { return work.panel(height, lines_ + kBlockColumns); }
  Panel totals(const Matrix& all) const { return {all.line<float>(lowest_), all.width}; }

  Keys lines_between(int64_t least_distance, int64_t most_distance) const {
    return {line_at_[least_distance] / kBlockColumns * kBlockColumns, line_at_[most_distance] + 1};
  }
  Keys lines_of(const Tile& tile) const { return lines_between(tile.first + 1 - keys_, tile.first + tile.queries - 1); }

  template <class Body>
  HWY_INLINE void each_run_of_keys(Body body) const {
    for (int64_t first = 0; first < keys_; first += kTileQueries) {
      const int64_t count = std::min(kTileQueries, keys_ - first);
      body(first, count, lines_between(1 - first - count, keys_ - 1 - first));
    }
  }

  // A few keys at a time, so that their products stay in the first cache.
  template <class Body>
  HWY_INLINE void each_pair(const Tile& tile, Body body) const {
    constexpr int64_t kRun = 16;
    for (int64_t first = 0; first < keys_; first += kRun) {
      const int64_t end = std::min(keys_, first + kRun);
      for (int64_t i = 0; i < tile.queries; ++i) {
        HWY_UNROLL(4)
        for (int64_t key = first; key < end; ++key) body(i, key, line_at_[tile.first + i - key]);
      }
    }
  }

  void pair_with_lines(Panel x, int64_t height, Panel table_transposed, Keys lines, Panel results) const {
    multiply(plain(x), table_transposed.from_column(lines.first), height, head_->size, lines.count(),
             results.from_column(lines.first));
  }

  void pass_back(Panel by_products, int64_t height, Keys lines, Operand x, Operand table) const {
    const Panel used = by_products.from_column(lines.first);
    multiply(plain(used), table.values.from_line(lines.first), height, lines.count(), head_->size, x.gradients, true);
    multiply(transposed(used), x.values, lines.count(), height, head_->size, table.gradients.from_line(lines.first),
             true);
  }

  const Head* head_;
  int64_t keys_;
  int64_t lowest_;  // of the tables' lines that this row reaches; all others count from it
  int64_t lines_;
  int32_t* line_at_;  // by distance, which may be negative
  Panel position_keys_, position_queries_, position_keys_transposed_;
  Panel of_queries_, of_keys_;  // their products with each line
  Panel by_key_products_{};
};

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
  each_tile(head, [&](const Tile& tile) HWY_ATTR {
    work.read(tile.of(head.q), tile.head, lines);
    pair_up(head, tile, lines, k_transposed, scores);
    if (positions) positions->add_to_scores(tile, lines, scores);
    for (int64_t i = 0; i < tile.queries; ++i) softmax(head, tile, tile.first + i, scores[i]);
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
  each_tile(head, [&](const Tile& tile) HWY_ATTR {
    work.read(tile.of(head.q), tile.head, q_lines);
    work.read(tile.of(dy), tile.head, dy_lines);
    pair_up(head, tile, q_lines, k_transposed, scores);
    if (positions) positions->add_to_scores(tile, q_lines, scores);
    pair_up(head, tile, dy_lines, v_transposed, gradients);
    for (int64_t i = 0; i < tile.queries; ++i) softmax_grad(head, tile, tile.first + i, scores[i], gradients[i]);
    add_over_queries(head, tile, scores, dy_lines, v_total);
    add_over_queries(head, tile, gradients, q_lines, k_total);
    const Panel dq_lines = dy_lines;
    sum_over_keys(head, tile, gradients, k, dq_lines);
    if (positions) positions->add_gradients(tile, gradients, q_lines, dq_lines);
    work.write(dq_lines, tile.of(dq), tile.head);
  });
  if (positions) positions->finish_gradients(k, k_total);
  work.write(k_total, dk, head.index);
  work.write(v_total, dv, head.index);
}

// What `attention_grad` carves out, which covers `attention`, for vectors of any width up to 512 bits.
int64_t attention_scratch_floats(int64_t longest_row, int64_t head_size, int64_t position_lines) {
  const int64_t keys = round_up(longest_row, 32);
  const int64_t size = round_up(head_size, 32);
  const int64_t lines = round_up(position_lines, 32);
  const int64_t of_positions = lines > 0 ? 2 * keys + 4 * lines * size + (kTileQueries + 2 * keys) * (lines + 32) : 0;
  return 5 * keys * size + 2 * kTileQueries * (keys + 32 + size) + of_positions;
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
