#include "learner/batch_runner.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "learner/target_weights.h"
#include "ranks/ranks.h"

namespace tightfit {
namespace {

constexpr int32_t kFiller = -1;

}  // namespace

BatchRunner::BatchRunner(Program program, const Batching& batching, Backend& backend, TensorStore& store,
                         const Architecture& architecture, Pooling pooling, const EmbeddingTable& words,
                         const Runner* lender)
    : architecture_(&architecture),
      pooling_(pooling),
      words_(&words),
      ranks_(backend.ranks()),
      first_device_(backend.traits().first_own_device()),
      devices_(backend.traits().own_devices()),
      packer_(batching, backend),
      runner_(std::move(program), backend, store, lender),
      outputs_(runner_.program().slots[runner_.program().ports.at(Port::logits).index].type.width) {
  const int64_t tokens = devices_ * runner_.program().capacity.extents.tokens;
  const int64_t rows = devices_ * runner_.program().capacity.extents.rows;
  const bool has_outside_lines = runner_.program().ports.contains(Port::outside_lines);
  lengths_.reserve(rows);
  own_places_.reserve(rows);
  uncollected_.reserve(rows);
  integers_.reserve(std::max(tokens, 2 * rows));
  // The memory is touched now, so that the process does not grow later.
  floats_.resize(std::max(has_outside_lines ? tokens * words.width() : tokens, rows * outputs_));
  keys_.reserve(tokens);
  runner_.run(Phase::load);
  runner_.run(Phase::setup);
}

void BatchRunner::accumulate(std::span<const Example> rows, Key step_key, double loss_scale) {
  const double step_weight = weight_of(rows);
  start(rows);
  Key rounding_key = derive(step_key, "gradients");
  while (const std::optional<MicroBatch> next = packer_.next()) {
    const Batch batch = own_part(*next, rows);
    rounding_key = derive(rounding_key, uint64_t{0});
    runner_.write<Key>(Port::rounding_key, std::array{rounding_key});
    feed_text(batch);
    feed_labels(batch, step_weight > 0 ? loss_scale / step_weight : 0);
    feed_keys(batch, step_key);
    runner_.run(Phase::batch, batch.extents, packer_.is_done());
  }
}

void BatchRunner::predict(std::span<const Example> rows, std::span<float> logits) {
  if (logits.size() != rows.size() * outputs_)
    fail("predict: {} rows do not give {} logits.", rows.size(), logits.size());
  start(rows);
  uncollected_.clear();
  // A row is on one rank, and zeros on the others, so a sum gathers them.
  std::ranges::fill(logits, 0.0F);
  while (const std::optional<MicroBatch> next = packer_.next()) {
    const Batch batch = own_part(*next, rows);
    feed_text(batch);
    // Collecting waits until now, so that the devices ran the last micro-batch while this one was prepared.
    collect(logits);
    runner_.run(Phase::batch, batch.extents);
    uncollected_.assign(batch.places.begin(), batch.places.end());
    uncollected_rows_ = batch.extents.rows;
  }
  collect(logits);
  if (ranks_ != nullptr) ranks_->channel().all_reduce(logits);
}

BatchRunner::Batch BatchRunner::own_part(const MicroBatch& batch, std::span<const Example> rows) {
  own_places_.clear();
  for (Place place : batch.places) {
    place.device -= static_cast<int32_t>(first_device_);
    if (place.device >= 0 && place.device < devices_) own_places_.push_back(place);
  }
  return {{batch.extents, own_places_}, rows};
}

void BatchRunner::start(std::span<const Example> rows) {
  lengths_.clear();
  for (const Example& row : rows) {
    if (std::ssize(row.ids) > architecture_->length_limit()) {
      fail("A row has {} tokens, and the model takes {}.", row.ids.size(), architecture_->length_limit());
    }
    lengths_.push_back(static_cast<int32_t>(row.ids.size()));
  }
  packer_.start(lengths_);
}

// `fill(row, out)` gives the values of all the row's tokens.
template <class T, class Fill>
void BatchRunner::feed_each_token(Port port, const Batch& batch, std::vector<T>& values, int64_t width, T filler,
                                  Fill fill) {
  values.assign(devices_ * batch.extents.tokens * width, filler);
  for (const Place& place : batch.places) {
    const Example& row = batch.rows[place.row];
    const int64_t first = place.device * batch.extents.tokens + place.first;
    fill(row, std::span(values).subspan(first * width, row.ids.size() * width));
  }
  runner_.write<T>(port, values);
}

// `fill(place, out)` gives the values of the row at that place in the batch.
template <class T, class Fill>
void BatchRunner::feed_each_row(Port port, const Batch& batch, std::vector<T>& values, int64_t width, T filler,
                                Fill fill) {
  values.assign(devices_ * batch.extents.rows * width, filler);
  for (const Place& place : batch.places) {
    fill(place, std::span(values).subspan((place.device * batch.extents.rows + place.slot) * width, width));
  }
  runner_.write<T>(port, values);
}

template <class SpanOf>
void BatchRunner::feed_spans(Port port, const Batch& batch, SpanOf span_of) {
  integers_.assign(devices_ * batch.extents.rows * 2, 0);
  for (const Place& place : batch.places) {
    const int64_t row = place.device * batch.extents.rows + place.slot;
    std::tie(integers_[2 * row], integers_[2 * row + 1]) = span_of(place);
  }
  // A padding row starts where the one before it ends.
  for (int64_t row = 0; 2 * row < std::ssize(integers_); ++row) {
    if (row % batch.extents.rows == 0 || integers_[2 * row + 1] > 0) continue;
    integers_[2 * row] = integers_[2 * row - 2] + integers_[2 * row - 1];
  }
  runner_.write<int32_t>(port, integers_);
}

void BatchRunner::feed_text(const Batch& batch) {
  using Out = std::span<int32_t>;
  const bool has_outside_lines = runner_.program().ports.contains(Port::outside_lines);
  feed_each_token(Port::token_ids, batch, integers_, 1, kFiller, [&](const Example& row, Out out) {
    std::ranges::transform(row.ids, out.begin(), [&](int32_t id) { return words_->line_of(id); });
    if (!has_outside_lines && std::ranges::count(out, kFiller) > 0) fail("A row has a word that was planned away.");
  });
  feed_each_token(Port::positions, batch, integers_, 1, kFiller,
                  [&](const Example& row, Out out) { architecture_->positions(row.ids, out); });
  if (runner_.program().ports.contains(Port::word_factors)) {
    feed_each_token(Port::word_factors, batch, floats_, 1, 0.0F,
                    [&](const Example& row, std::span<float> out) { architecture_->word_factors(row.ids, out); });
  }
  const bool has_segments = architecture_->token_types() > 1;
  feed_each_token(Port::token_types, batch, integers_, 1, kFiller, [&](const Example& row, Out out) {
    for (int32_t i = 0; i < std::ssize(out); ++i) out[i] = has_segments && i >= row.second_segment ? 1 : 0;
  });

  feed_spans(Port::row_spans, batch, [&](const Place& place) { return std::pair(place.first, lengths_[place.row]); });
  feed_spans(Port::pooled_spans, batch, [](const Place& place) { return std::pair(place.slot, 1); });
  const bool pools_last = pooling_ == Pooling::last;
  feed_each_row(Port::pooled_tokens, batch, integers_, 1, kFiller, [&](const Place& place, Out out) {
    out[0] = place.first + (pools_last ? lengths_[place.row] - 1 : 0);
  });
  if (has_outside_lines) feed_outside_lines(batch);
  if (runner_.program().ports.contains(Port::masked_tokens)) feed_masks(batch);
}

// A device's masked tokens lie back to back, before its padding.
void BatchRunner::feed_masks(const Batch& batch) {
  const Program& program = runner_.program();
  const int64_t room = program.slots[program.ports.at(Port::masked_tokens).index].type.height(batch.extents);
  const auto feed = [&](Port port, const auto& value_of) {
    integers_.assign(devices_ * room, kFiller);
    masks_on_device_.assign(devices_, 0);
    for (const Place& place : batch.places) {
      for (const MaskedToken& token : batch.rows[place.row].masked) {
        const int64_t line = masks_on_device_[place.device]++;
        if (line == room) fail("A batch has more masked tokens than the {} that were planned.", room);
        integers_[place.device * room + line] = value_of(place, token);
      }
    }
    runner_.write<int32_t>(port, integers_);
  };
  feed(Port::masked_tokens, [](const Place& place, const MaskedToken& token) { return place.first + token.place; });
  feed(Port::masked_rows, [](const Place& place, const MaskedToken& /*token*/) { return place.slot; });
  feed(Port::masked_words, [](const Place& /*place*/, const MaskedToken& token) { return token.word; });
}

void BatchRunner::feed_outside_lines(const Batch& batch) {
  const int64_t width = words_->width();
  feed_each_token(Port::outside_lines, batch, floats_, width, 0.0F, [&](const Example& row, std::span<float> out) {
    for (size_t i = 0; i < row.ids.size(); ++i) {
      if (words_->line_of(row.ids[i]) < 0) words_->read_unseen(row.ids[i], out.subspan(i * width, width));
    }
  });
}

void BatchRunner::feed_labels(const Batch& batch, double weight_factor) {
  using Out = std::span<float>;
  feed_each_row(Port::targets, batch, floats_, outputs_, 0.0F,
                [&](const Place& place, Out out) { write_targets(batch.rows[place.row], out); });
  feed_each_row(Port::target_weights, batch, floats_, outputs_, 0.0F,
                [&](const Place& place, Out out) { write_weights(batch.rows[place.row], weight_factor, out); });
}

void BatchRunner::feed_keys(const Batch& batch, Key step_key) {
  const Program& program = runner_.program();
  if (const auto port = program.ports.find(Port::table_keys); port != program.ports.end()) {
    keys_.resize(program.slots[port->second.index].type.fixed_height);
    for (uint64_t line = 0; line < keys_.size(); ++line) keys_[line] = derive(derive(step_key, "table"), line);
    runner_.write<Key>(Port::table_keys, keys_);
  }
  feed_each_token(Port::token_keys, batch, keys_, 1, Key{}, [&](const Example& row, std::span<Key> out) {
    for (uint32_t place = 0; place < out.size(); ++place) out[place] = threefry(step_key, {row.number, place});
  });
}

void BatchRunner::collect(std::span<float> logits) {
  if (uncollected_.empty()) return;
  floats_.resize(devices_ * uncollected_rows_ * outputs_);
  runner_.read(Port::logits, floats_);
  for (const Place& place : uncollected_) {
    std::copy_n(floats_.begin() + (place.device * uncollected_rows_ + place.slot) * outputs_, outputs_,
                logits.begin() + place.row * outputs_);
  }
}

}  // namespace tightfit
