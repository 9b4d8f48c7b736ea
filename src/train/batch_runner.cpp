#include "train/batch_runner.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace tightfit {
namespace {

constexpr int32_t kFiller = -1;

Extents bucketed(const Backend& backend, Extents real, DType compute) {
  return {backend.bucket(real.tokens, compute), backend.bucket(real.rows, compute)};
}

}  // namespace

Capacity Batching::capacity(const Backend& backend) const { return {bucketed(backend, limit, compute), longest_row}; }

BatchRunner::BatchRunner(Program program, const Batching& batching, Backend& backend, TensorStore& store,
                         const Architecture& architecture, const WordTable& words)
    : batching_(batching),
      backend_(&backend),
      architecture_(&architecture),
      words_(&words),
      runner_(std::move(program), backend, store),
      outputs_(runner_.program().slots[runner_.program().ports.at(Port::logits).index].type.width) {
  const Extents capacity = runner_.program().capacity.extents;
  const bool has_outside_lines = runner_.program().ports.contains(Port::outside_lines);
  integers_.reserve(std::max(capacity.tokens, 2 * capacity.rows));
  floats_.reserve(has_outside_lines ? capacity.tokens * words.width() : capacity.rows * outputs_);
  keys_.reserve(capacity.tokens);
  runner_.run(Phase::setup);
}

void BatchRunner::accumulate(std::span<const Example> rows, Key step_key) {
  double step_weight = 0;
  for (const Example& row : rows) step_weight += row.weight;
  while (!rows.empty()) {
    const auto batch = cut(rows);
    const Extents extents = feed_tokens(batch);
    feed_rows(batch, extents);
    feed_labels(batch, extents, step_weight);
    feed_keys(batch, extents, step_key);
    runner_.run(Phase::batch, extents);
    rows = rows.subspan(batch.size());
  }
}

void BatchRunner::predict(std::span<const Example> rows, std::span<float> logits) {
  if (logits.size() != rows.size() * outputs_)
    fail("predict: {} rows do not give {} logits.", rows.size(), logits.size());
  while (!rows.empty()) {
    const auto batch = cut(rows);
    const Extents extents = feed_tokens(batch);
    feed_rows(batch, extents);
    feed_outside_lines(batch, extents);
    runner_.run(Phase::batch, extents);
    runner_.read(Port::logits, logits.first(batch.size() * outputs_));
    rows = rows.subspan(batch.size());
    logits = logits.subspan(batch.size() * outputs_);
  }
}

std::span<const Example> BatchRunner::cut(std::span<const Example> rows) const {
  const int64_t longest = std::min(batching_.longest_row, architecture_->length_limit());
  Extents taken;
  for (const Example& row : rows) {
    const int64_t length = std::ssize(row.ids);
    if (length == 0 || length > longest) fail("A row has {} tokens, and the plan allows 1 to {}.", length, longest);
    if (taken.tokens + length > batching_.limit.tokens || taken.rows == batching_.limit.rows) break;
    taken = {taken.tokens + length, taken.rows + 1};
  }
  return rows.first(taken.rows);
}

Extents BatchRunner::feed_tokens(std::span<const Example> rows) {
  Extents real{0, std::ssize(rows)};
  for (const Example& row : rows) real.tokens += std::ssize(row.ids);
  const Extents extents = bucketed(*backend_, real, batching_.compute);

  const auto feed = [&](Port port, auto fill_row) {
    integers_.assign(extents.tokens, kFiller);
    std::span<int32_t> rest = integers_;
    for (const Example& row : rows) {
      fill_row(row, rest.first(row.ids.size()));
      rest = rest.subspan(row.ids.size());
    }
    runner_.write<int32_t>(port, integers_);
  };
  const bool has_outside_lines = runner_.program().ports.contains(Port::outside_lines);
  feed(Port::token_ids, [&](const Example& row, std::span<int32_t> out) {
    std::ranges::transform(row.ids, out.begin(), [&](int32_t id) { return words_->line_of(id); });
    if (!has_outside_lines && std::ranges::count(out, kFiller) > 0) fail("A row has a word that was planned away.");
  });
  feed(Port::positions, [&](const Example& row, std::span<int32_t> out) { architecture_->positions(row.ids, out); });
  const bool has_segments = architecture_->token_types() > 1;
  feed(Port::token_types, [&](const Example& row, std::span<int32_t> out) {
    for (int32_t i = 0; i < std::ssize(out); ++i) out[i] = has_segments && i >= row.second_segment ? 1 : 0;
  });
  return extents;
}

void BatchRunner::feed_rows(std::span<const Example> rows, Extents extents) {
  const auto feed_spans = [&](Port port, auto length_of) {
    integers_.clear();
    int32_t first = 0;
    for (int64_t row = 0; row < extents.rows; ++row) {
      const int32_t length = row < std::ssize(rows) ? length_of(rows[row]) : 0;
      integers_.insert(integers_.end(), {first, length});
      first += length;
    }
    runner_.write<int32_t>(port, integers_);
  };
  feed_spans(Port::pooled_spans, [](const Example& /*row*/) { return 1; });
  feed_spans(Port::row_spans, [](const Example& row) { return static_cast<int32_t>(row.ids.size()); });

  integers_.assign(extents.rows, kFiller);
  int32_t first = 0;
  for (size_t row = 0; row < rows.size(); ++row) {
    integers_[row] = std::exchange(first, first + static_cast<int32_t>(rows[row].ids.size()));
  }
  runner_.write<int32_t>(Port::pooled_tokens, integers_);
}

void BatchRunner::feed_outside_lines(std::span<const Example> rows, Extents extents) {
  floats_.assign(extents.tokens * words_->width(), 0);
  std::span<float> rest = floats_;
  for (const Example& row : rows) {
    for (const int32_t id : row.ids) {
      if (words_->line_of(id) < 0) words_->read_unseen(id, rest.first(words_->width()));
      rest = rest.subspan(words_->width());
    }
  }
  runner_.write<float>(Port::outside_lines, floats_);
}

void BatchRunner::feed_labels(std::span<const Example> rows, Extents extents, double step_weight) {
  floats_.clear();
  for (const Example& row : rows) {
    if (std::ssize(row.targets) != outputs_) fail("A row has {} targets for {} logits.", row.targets.size(), outputs_);
    floats_.insert(floats_.end(), row.targets.begin(), row.targets.end());
  }
  floats_.resize(extents.rows * outputs_);
  runner_.write<float>(Port::targets, floats_);

  floats_.assign(extents.rows, 0);
  if (step_weight > 0) {
    std::ranges::transform(rows, floats_.begin(), [&](const Example& row) { return row.weight / step_weight; });
  }
  runner_.write<float>(Port::row_weights, floats_);
}

void BatchRunner::feed_keys(std::span<const Example> rows, Extents extents, Key step_key) {
  keys_.clear();
  for (const Example& row : rows) {
    for (uint32_t place = 0; place < row.ids.size(); ++place) keys_.push_back(threefry(step_key, {row.number, place}));
  }
  keys_.resize(extents.tokens);
  runner_.write<Key>(Port::token_keys, keys_);
}

}  // namespace tightfit
