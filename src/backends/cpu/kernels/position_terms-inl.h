// The terms that the distance between a query and a key adds to their score.
#if defined(TIGHTFIT_POSITION_TERMS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TIGHTFIT_POSITION_TERMS_INL_H
#undef TIGHTFIT_POSITION_TERMS_INL_H
#else
#define TIGHTFIT_POSITION_TERMS_INL_H
#endif

#include <algorithm>

#include "backends/cpu/kernels/attention_tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tightfit::cpu::kernel::HWY_NAMESPACE {

// A learned bias for each distance. The biases lie by the key's place less the query's, so each query reads a run of
// them.
class DistanceBiases {
 public:
  DistanceBiases(const Head& head, Workspace& work)
      : head_(&head),
        keys_(head.k.height),
        unscale_(static_cast<float>(1 / head.op->scale(head.size))),
        biases_(work.panel(1, 2 * keys_).data + keys_),
        gradients_(work.panel(1, 2 * keys_).data + keys_) {
    for (int64_t ahead = 1 - keys_; ahead < keys_; ++ahead) {
      biases_[ahead] = head.position_keys.line<float>(head.op->line_at(-ahead))[head.index] * unscale_;
      gradients_[ahead] = 0;
    }
  }

  void add_to_scores(const Tile& tile, Panel scores) const {
    for (int64_t i = 0; i < tile.queries; ++i) add_run(biases_ - tile.first - i, scores[i]);
  }

  // `gradients` are by the tile's scores.
  void add_gradients(const Tile& tile, Panel gradients) const {
    for (int64_t i = 0; i < tile.queries; ++i) add_run(gradients[i], gradients_ - tile.first - i);
  }

  void finish_gradients() const {
    for (int64_t ahead = 1 - keys_; ahead < keys_; ++ahead)
      *head_->position_key_totals.line<float>(head_->op->line_at(-ahead)) += gradients_[ahead] * unscale_;
  }

 private:
  void add_run(const float* from, float* to) const {
    each_vector(keys_, [=](int64_t i, auto n) HWY_ATTR { store(load(to + i, n) + load(from + i, n), to + i, n); });
  }

  const Head* head_;
  int64_t keys_;
  float unscale_;  // the scores are not yet scaled
  float* biases_;  // by a distance that may be negative, as is the next
  float* gradients_;
};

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
    multiply(head_->q.dtype, plain(x), table_transposed.from_column(lines.first), height, head_->size, lines.count(),
             results.from_column(lines.first));
  }

  void pass_back(Panel by_products, int64_t height, Keys lines, Operand x, Operand table) const {
    const Panel used = by_products.from_column(lines.first);
    multiply(head_->q.dtype, plain(used), table.values.from_line(lines.first), height, lines.count(), head_->size,
             x.gradients, true);
    multiply(head_->q.dtype, transposed(used), x.values, lines.count(), height, head_->size,
             table.gradients.from_line(lines.first), true);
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

}  // namespace tightfit::cpu::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
