#include "learner/batch_feed.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "learner/target_weights.h"

namespace tightfit {
namespace {

constexpr int32_t kFiller = -1;

}  // namespace

BatchFeed::BatchFeed(Runner& runner, int64_t devices, const Architecture& architecture, Pooling pooling,
                     const EmbeddingTable& words)
    : runner_(&runner),
      devices_(devices),
      architecture_(&architecture),
      pooling_(pooling),
      words_(&words),
      logits_(runner.program().slots[runner.program().ports.at(Port::logits).index].type) {
  const Extents capacity = runner.program().capacity.extents;
  const int64_t tokens = devices_ * capacity.tokens;
  const bool has_outside_lines = runner.program().ports.contains(Port::outside_lines);
  integers_.reserve(std::max(tokens, 2 * devices_ * capacity.rows));
  // The memory is touched now, so that the process does not grow later.
  floats_.resize(std::max(has_outside_lines ? tokens * words.width() : tokens, devices_ * logits_.elements(capacity)));
  keys_.reserve(tokens);
}

// `fill(part, out)` gives the values of all the sequence's tokens.
template <class T, class Fill>
void BatchFeed::feed_each_token(Port port, const OwnBatch& batch, std::vector<T>& values, int64_t width, T filler,
                                Fill fill) {
  values.assign(devices_ * batch.extents.tokens * width, filler);
  for (const Place& place : batch.places) {
    const RowPart& part = batch.parts[place.row];
    const int64_t first = place.device * batch.extents.tokens + place.first;
    fill(part, std::span(values).subspan(first * width, part.ids().size() * width));
  }
  runner_->write<T>(port, values);
}

// `fill(place, out)` gives the values of the sequence at that place in the batch.
template <class T, class Fill>
void BatchFeed::feed_each_row(Port port, const OwnBatch& batch, std::vector<T>& values, int64_t width, T filler,
                              Fill fill) {
  values.assign(devices_ * batch.extents.rows * width, filler);
  for (const Place& place : batch.places) {
    fill(place, std::span(values).subspan((place.device * batch.extents.rows + place.slot) * width, width));
  }
  runner_->write<T>(port, values);
}

template <class SpanOf>
void BatchFeed::feed_spans(Port port, const OwnBatch& batch, SpanOf span_of) {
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
  runner_->write<int32_t>(port, integers_);
}

void BatchFeed::feed_text(const OwnBatch& batch) {
  using Out = std::span<int32_t>;
  const bool has_outside_lines = runner_->program().ports.contains(Port::outside_lines);
  feed_each_token(Port::token_ids, batch, integers_, 1, kFiller, [&](const RowPart& part, Out out) {
    std::ranges::transform(part.ids(), out.begin(), [&](int32_t id) { return words_->line_of(id); });
    if (!has_outside_lines && std::ranges::count(out, kFiller) > 0)
      fail("A row has a token id that the plan left out of the embedding table.");
  });
  feed_each_token(Port::positions, batch, integers_, 1, kFiller,
                  [&](const RowPart& part, Out out) { architecture_->positions(part.ids(), out); });
  if (runner_->program().ports.contains(Port::word_factors)) {
    feed_each_token(Port::word_factors, batch, floats_, 1, 0.0F,
                    [&](const RowPart& part, std::span<float> out) { architecture_->word_factors(part.ids(), out); });
  }
  const bool has_segments = architecture_->token_types() > 1;
  feed_each_token(Port::token_types, batch, integers_, 1, kFiller, [&](const RowPart& part, Out out) {
    for (int32_t i = 0; i < std::ssize(out); ++i) out[i] = has_segments && i >= part.sequence.second_segment ? 1 : 0;
  });

  feed_spans(Port::row_spans, batch,
             [&](const Place& place) { return std::pair(place.first, batch.parts[place.row].sequence.length); });
  feed_spans(Port::pooled_spans, batch, [](const Place& place) { return std::pair(place.slot, 1); });
  const bool pools_last = pooling_ == Pooling::last;
  feed_each_row(Port::pooled_tokens, batch, integers_, 1, kFiller, [&](const Place& place, Out out) {
    out[0] = place.first + (pools_last ? batch.parts[place.row].sequence.length - 1 : 0);
  });
  if (has_outside_lines) feed_outside_lines(batch);
  if (runner_->program().ports.contains(Port::masked_tokens)) feed_masks(batch);
}

// A device's masked tokens lie back to back, before its padding.
void BatchFeed::feed_masks(const OwnBatch& batch) {
  const Program& program = runner_->program();
  const int64_t room = program.slots[program.ports.at(Port::masked_tokens).index].type.height(batch.extents);
  const auto feed = [&](Port port, const auto& value_of) {
    integers_.assign(devices_ * room, kFiller);
    masks_on_device_.assign(devices_, 0);
    for (const Place& place : batch.places) {
      for (const MaskedToken& token : batch.parts[place.row].row->masked) {
        const int64_t line = masks_on_device_[place.device]++;
        if (line == room) fail("A batch has more masked tokens than the {} that were planned.", room);
        integers_[place.device * room + line] = value_of(place, token);
      }
    }
    runner_->write<int32_t>(port, integers_);
  };
  feed(Port::masked_tokens, [](const Place& place, const MaskedToken& token) { return place.first + token.place; });
  feed(Port::masked_rows, [](const Place& place, const MaskedToken& /*token*/) { return place.slot; });
  feed(Port::masked_words, [](const Place& /*place*/, const MaskedToken& token) { return token.word; });
}

void BatchFeed::feed_outside_lines(const OwnBatch& batch) {
  const int64_t width = words_->width();
  feed_each_token(Port::outside_lines, batch, floats_, width, 0.0F, [&](const RowPart& part, std::span<float> out) {
    for (size_t i = 0; i < part.ids().size(); ++i) {
      if (words_->line_of(part.ids()[i]) < 0) words_->read_unseen(part.ids()[i], out.subspan(i * width, width));
    }
  });
}

void BatchFeed::feed_labels(const OwnBatch& batch, double weight_factor) {
  if (scores_tokens()) return feed_tags(batch, weight_factor);
  using Out = std::span<float>;
  feed_each_row(Port::targets, batch, floats_, outputs(), 0.0F,
                [&](const Place& place, Out out) { write_targets(*batch.parts[place.row].row, out); });
  feed_each_row(Port::target_weights, batch, floats_, outputs(), 0.0F,
                [&](const Place& place, Out out) { write_weights(*batch.parts[place.row].row, weight_factor, out); });
}

void BatchFeed::feed_keys(const OwnBatch& batch, Key step_key) {
  const Program& program = runner_->program();
  if (const auto port = program.ports.find(Port::table_keys); port != program.ports.end()) {
    keys_.resize(program.slots[port->second.index].type.fixed_height);
    for (uint64_t line = 0; line < keys_.size(); ++line) keys_[line] = derive(derive(step_key, "table"), line);
    runner_->write<Key>(Port::table_keys, keys_);
  }
  feed_each_token(Port::token_keys, batch, keys_, 1, Key{}, [&](const RowPart& part, std::span<Key> out) {
    for (uint32_t place = 0; place < out.size(); ++place)
      out[place] = threefry(step_key, {part.row->number, part.first + place});
  });
}

// Several words may share a token. A softmax's loss is linear in its weighted targets, so the token gets their sum.
void BatchFeed::feed_tags(const OwnBatch& batch, double weight_factor) {
  const auto width = static_cast<size_t>(outputs());
  feed_each_token(Port::targets, batch, floats_, outputs(), 0.0F, [&](const RowPart& part, std::span<float> out) {
    const Example& row = *part.row;
    for (size_t word = part.first_word; word < part.end_word; ++word) {
      if (row.words[word] == kNoPlace) continue;
      for (size_t tag = 0; tag < width; ++tag) {
        const double weight = target_weight(row, word * width + tag) * weight_factor;
        if (weight > 0)
          out[(row.words[word] - part.first) * width + tag] +=
              static_cast<float>(weight * row.targets[word * width + tag]);
      }
    }
  });
  feed_unit_weights(batch);
}

void BatchFeed::feed_gradients(const OwnBatch& batch, const JoinedLoss& loss, double scale) {
  // `LossKind::given` is a mean over the logits.
  const double factor = scale * static_cast<double>(outputs());
  feed_each_row(Port::targets, batch, floats_, outputs(), 0.0F, [&](const Place& place, std::span<float> out) {
    std::ranges::transform(loss.gradient_of(batch.parts[place.row].number), out.begin(),
                           [&](float slope) { return static_cast<float>(factor * slope); });
  });
  feed_unit_weights(batch);
}

void BatchFeed::feed_unit_weights(const OwnBatch& batch) {
  floats_.assign(devices_ * logits_.elements(batch.extents), 1);
  runner_->write<float>(Port::target_weights, floats_);
}

void BatchFeed::read_logits(Extents extents) {
  floats_.resize(devices_ * logits_.elements(extents));
  runner_->read(Port::logits, floats_);
}

std::span<const float> BatchFeed::logits_at(Extents extents, const Place& place, int32_t token) const {
  const int64_t line = place.device * logits_.height(extents) + (scores_tokens() ? place.first + token : place.slot);
  return std::span(floats_).subspan(line * outputs(), outputs());
}

}  // namespace tightfit
