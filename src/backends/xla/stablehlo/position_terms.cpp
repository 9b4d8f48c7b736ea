#include "backends/xla/stablehlo/position_terms.h"

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

namespace tightfit::stablehlo {
namespace {

// A run of tokens meets about as many distances as the two sides have tokens, so the keys go in runs too.
constexpr int64_t kRunKeys = 512;

std::vector<Run> runs_of(const Tensor& k) {
  std::vector<Run> runs;
  for (int64_t first = 0; first < k.dims[1]; first += kRunKeys)
    runs.push_back({first, std::min(kRunKeys, k.dims[1] - first)});
  return runs;
}

// From [line, head, a, a + b] to [line, head, a, b]: element (i, j) is the input's (i, j - i + a - 1).
Tensor sheared(const Tensor& x) {
  const int64_t own = x.dims[2];
  const int64_t width = x.dims[3];
  const Tensor flat = slice(reshape(x, {x.dims[0], x.dims[1], own * width}), 2, own - 1, own * (width - 1));
  return slice(reshape(flat, {x.dims[0], x.dims[1], own, width - 1}), 3, 0, width - own);
}

// Its transpose.
Tensor unsheared(const Tensor& x) {
  const int64_t own = x.dims[2];
  const int64_t width = own + x.dims[3];
  const Tensor flat = reshape(padded(x, 3, 0, width - 1), {x.dims[0], x.dims[1], own * (width - 1)});
  return reshape(padded(flat, 2, own - 1, own * width), {x.dims[0], x.dims[1], own, width});
}

// [distance, table's line], true at the line of each distance at which two runs meet, in the order that `sheared`
// takes.
Tensor lines_met(const op::Attention& op, const Tensor& table, Run own, Run other, int64_t sign) {
  std::vector<double> lines(own.count + other.count);
  for (int64_t step = 0; step < std::ssize(lines); ++step)
    lines[step] = op.line_at(sign * (own.first + own.count - 1 - other.first - step));
  const Tensor chosen = literal(*table.function, {Element::i32, {std::ssize(lines)}}, lines);
  const Tensor each_line = iota(*table.function, {Element::i32, {1, table.dims[0]}}, 1);
  return compare("EQ", reshape(chosen, {std::ssize(lines), 1}), each_line);
}

Tensor heads_second(const Tensor& x) { return transpose(x, {1, 0, 2, 3}); }
Tensor sides_swapped(const Tensor& x) { return transpose(x, {0, 1, 3, 2}); }

}  // namespace

PositionTerms::PositionTerms(const op::Attention& op, Tensor position_keys, Tensor position_queries)
    : op_(&op), position_keys_(std::move(position_keys)), position_queries_(std::move(position_queries)) {}

PositionTerms::Meeting PositionTerms::term(const Tensor& all_tokens, Run own, Run other, int64_t sign) const {
  const Tensor& table = sign > 0 ? position_keys_ : position_queries_;
  const Tensor choice = convert(lines_met(*op_, table, own, other, sign), table.element);
  const Tensor spread = convert(dot({choice, 1}, {table, 0}), table.element);
  return {slice(all_tokens, 1, own.first, own.count), choice,
          reshape(spread, {choice.dims[0], op_->heads, table.dims[1] / op_->heads})};
}

Tensor PositionTerms::scores(const Tensor& q, const Tensor& k, Run queries) const {
  const auto products = [](const Meeting& term) {
    return sheared(heads_second(dot({term.tokens, 3, {2}}, {term.spread, 2, {1}})));
  };
  Tensor of_keys;
  for (const Run keys : runs_of(k)) {
    const Tensor part = sides_swapped(products(term(k, keys, queries, -1)));
    of_keys = keys.first == 0 ? part : concatenate(of_keys, part, 3);
  }
  return products(term(q, queries, {0, k.dims[1]}, 1)) + of_keys;
}

PositionTerms::Gradients PositionTerms::gradients(const Tensor& by_scores, const Tensor& q, const Tensor& k,
                                                  Run queries) const {
  // Those of the term's tokens, and of its table.
  const auto pass_back = [](const Meeting& term, const Tensor& by_pairs) {
    const Element element = term.tokens.element;
    const Tensor by_products = unsheared(convert(by_pairs, element));
    const Tensor by_spread = sum(dot({by_products, 2, {0, 1}}, {term.tokens, 1, {0, 2}}), 0);
    const Dims& dims = term.spread.dims;
    const Tensor by_distance = reshape(transpose(by_spread, {0, 2, 1, 3}), {dims[0], dims[1] * dims[2]});
    return std::pair(heads_second(dot({by_products, 3, {1}}, {term.spread, 0, {1}})),
                     dot({term.choice, 0}, {convert(by_distance, element), 0}));
  };
  Gradients result;
  std::tie(result.queries, result.position_keys) = pass_back(term(q, queries, {0, k.dims[1]}, 1), by_scores);
  for (const Run keys : runs_of(k)) {
    const auto [own, table] =
        pass_back(term(k, keys, queries, -1), sides_swapped(slice(by_scores, 3, keys.first, keys.count)));
    result.keys = keys.first == 0 ? own : concatenate(result.keys, own, 2);
    result.position_queries = keys.first == 0 ? table : result.position_queries + table;
  }
  return result;
}

DistanceBiases::DistanceBiases(const op::Attention& op, Tensor table, double scale)
    : op_(&op), table_(std::move(table)), scale_(scale) {}

Tensor DistanceBiases::choice(Run queries, int64_t keys) const {
  return reshape(lines_met(*op_, table_, queries, {0, keys}, 1), {queries.count + keys, table_.dims[0], 1});
}

Tensor DistanceBiases::scores(Run queries, int64_t keys) const {
  const int64_t distances = queries.count + keys;
  const Tensor table = reshape(table_ * (1 / scale_), {1, table_.dims[0], op_->heads});
  const Tensor spread = transpose(sum(select(choice(queries, keys), table, 0), 1), {2, 1, 0});
  return sheared(stretched(reshape(spread, {1, op_->heads, 1, distances}), {1, op_->heads, queries.count, distances}));
}

Tensor DistanceBiases::gradient(const Tensor& by_scores, Run queries) const {
  const int64_t keys = by_scores.dims[3];
  const Tensor by_spread = reshape(sum(unsheared(sum(by_scores, 0)), 2), {op_->heads, 1, queries.count + keys});
  return reshape(sum(select(choice(queries, keys), transpose(by_spread, {2, 1, 0}), 0), 0), table_.dims) * (1 / scale_);
}

}  // namespace tightfit::stablehlo
