// How attention divides one head's work and its scratch.
#if defined(TIGHTFIT_ATTENTION_TILES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TIGHTFIT_ATTENTION_TILES_INL_H
#undef TIGHTFIT_ATTENTION_TILES_INL_H
#else
#define TIGHTFIT_ATTENTION_TILES_INL_H
#endif

#include <algorithm>
#include <utility>

#include "backends/cpu/kernels/panels-inl.h"
#include "backends/cpu/kernels/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tightfit::cpu::kernel::HWY_NAMESPACE {

// Queries go in tiles against the keys that they see, so scratch grows with the row's length and not its square.
inline constexpr int64_t kTileQueries = 48;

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
    transpose(from.data, from.stride, lines, size_, to.data, to.stride);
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

inline Keys seen_by(const Head& head, int64_t query) {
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

}  // namespace tightfit::cpu::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
