#include "learner/batch_runner.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "learner/target_weights.h"
#include "ranks/ranks.h"

namespace tightfit {

BatchRunner::BatchRunner(Program program, const Batching& batching, Backend& backend, TensorStore& store,
                         const Architecture& architecture, const RowReading& reading, const EmbeddingTable& words,
                         const Runner* lender)
    : architecture_(&architecture),
      joining_(reading.joining),
      mirror_(reading.mirror),
      ranks_(backend.ranks()),
      first_device_(backend.traits().first_own_device()),
      devices_(backend.traits().own_devices()),
      packer_(batching, backend),
      runner_(std::move(program), backend, store, lender),
      feed_(runner_, devices_, architecture, reading.pooling, words),
      joined_(reading.joining, {reading.loss, reading.temperature}, static_cast<size_t>(feed_.outputs())) {
  const int64_t rows = devices_ * runner_.program().capacity.extents.rows;
  parts_.reserve(rows);
  lengths_.reserve(rows);
  own_places_.reserve(rows);
  first_logits_.reserve(rows + 1);
  uncollected_.reserve(rows);
  runner_.run(Phase::load);
  runner_.run(Phase::setup);
}

std::optional<double> BatchRunner::accumulate(std::span<const Example> rows, Key step_key, double loss_scale) {
  const double step_weight = weight_of(rows);
  if (joining_ != Joining::none) {
    joined_.start(rows);
    cut_into_parts(rows);
    settle_split_rows(step_key);
  }
  cut_into_parts(rows);
  start_packing();
  Key rounding_key = derive(step_key, "gradients");
  while (const std::optional<MicroBatch> next = packer_.next()) {
    const OwnBatch batch = own_part(*next);
    rounding_key = derive(rounding_key, uint64_t{0});
    runner_.write<Key>(Port::rounding_key, std::array{rounding_key});
    feed_.feed_text(batch);
    feed_.feed_keys(batch, step_key);
    if (joining_ == Joining::none) {
      feed_.feed_labels(batch, step_weight > 0 ? loss_scale / step_weight : 0);
      runner_.run(Phase::batch, batch.extents, packer_.is_done());
      continue;
    }
    runner_.run_forward(batch.extents);
    keep_unsettled_logits(batch);
    for (const Place& place : batch.places) {
      if (const size_t row = row_of(parts_[place.row]); !joined_.is_settled(row)) joined_.settle(row);
    }
    feed_.feed_gradients(batch, joined_, loss_scale);
    runner_.run_backward(batch.extents, packer_.is_done());
  }
  return joining_ == Joining::none ? std::nullopt : std::optional(joined_.loss());
}

// A row whose sequences lie in several micro-batches needs all their logits before the first backward pass, so those
// rows get a forward pass of their own, with the same dropout. Under MPI all rows do, and every rank learns the loss.
void BatchRunner::settle_split_rows(Key step_key) {
  constexpr int32_t kUnplaced = -1;
  constexpr int32_t kSplit = -2;
  batch_of_row_.assign(rows_.size(), ranks_ != nullptr ? kSplit : kUnplaced);
  start_packing();
  for (int32_t number = 0; const std::optional<MicroBatch> next = packer_.next(); ++number) {
    for (const Place& place : next->places) {
      int32_t& batch = batch_of_row_[row_of(parts_[place.row])];
      batch = batch == kUnplaced || batch == number ? number : kSplit;
    }
  }
  std::erase_if(parts_, [&](const RowPart& part) { return batch_of_row_[row_of(part)] != kSplit; });
  start_packing();
  while (const std::optional<MicroBatch> next = packer_.next()) {
    const OwnBatch batch = own_part(*next);
    feed_.feed_text(batch);
    feed_.feed_keys(batch, step_key);
    runner_.run_forward(batch.extents);
    runner_.skip_backward();
    keep_unsettled_logits(batch);
  }
  if (ranks_ != nullptr) ranks_->channel().all_reduce(joined_.logits());
  for (size_t row = 0; row < rows_.size(); ++row) {
    if (batch_of_row_[row] == kSplit) joined_.settle(row);
  }
}

void BatchRunner::keep_unsettled_logits(const OwnBatch& batch) {
  const auto is_settled = [&](const Place& place) { return joined_.is_settled(row_of(parts_[place.row])); };
  // Reading waits for the devices.
  if (std::ranges::all_of(batch.places, is_settled)) return;
  feed_.read_logits(batch.extents);
  for (const Place& place : batch.places)
    std::ranges::copy(feed_.logits_at(batch.extents, place), joined_.logits_of(parts_[place.row].number).begin());
}

size_t BatchRunner::logits_of(const Example& row) const {
  const size_t lines = feed_.scores_tokens()         ? row.words.size()
                       : joining_ == Joining::rivals ? row.sequence_count()
                                                     : 1;
  return lines * static_cast<size_t>(feed_.outputs());
}

void BatchRunner::predict(std::span<const Example> rows, std::span<float> logits) {
  first_logits_.assign(1, 0);
  for (const Example& row : rows) first_logits_.push_back(first_logits_.back() + logits_of(row));
  if (logits.size() != first_logits_.back())
    fail("predict: {} rows do not give {} logits.", rows.size(), logits.size());
  cut_into_parts(rows);
  start_packing();
  uncollected_.clear();
  // A sequence is on one rank, and zeros on the others, so a sum gathers them.
  std::ranges::fill(logits, 0.0F);
  while (const std::optional<MicroBatch> next = packer_.next()) {
    const OwnBatch batch = own_part(*next);
    feed_.feed_text(batch);
    // Collecting waits until now, so that the devices ran the last micro-batch while this one was prepared.
    collect(logits);
    runner_.run(Phase::batch, batch.extents);
    uncollected_.assign(batch.places.begin(), batch.places.end());
    uncollected_extents_ = batch.extents;
  }
  collect(logits);
  if (ranks_ != nullptr) ranks_->channel().all_reduce(logits);
  for (size_t row = 0; joining_ == Joining::rivals && row < rows.size(); ++row) {
    for (size_t choice = 0; choice < rows[row].sequence_count(); ++choice) {
      if (rows[row].sequence(choice).length == 0) logits[first_logits_[row] + choice] = kLogitOfNoChoice;
    }
  }
}

void BatchRunner::collect(std::span<float> logits) {
  if (uncollected_.empty()) return;
  feed_.read_logits(uncollected_extents_);
  const auto width = static_cast<size_t>(feed_.outputs());
  for (const Place& place : uncollected_) {
    const RowPart& part = parts_[place.row];
    const Example& row = *part.row;
    const std::span<float> out = logits.subspan(first_logits_[row_of(part)]);
    if (feed_.scores_tokens()) {
      for (size_t word = part.first_word; word < part.end_word; ++word) {
        if (row.words[word] == kNoPlace) continue;
        std::ranges::copy(feed_.logits_at(uncollected_extents_, place, row.words[word] - part.first),
                          out.subspan(word * width).begin());
      }
    } else if (joining_ == Joining::rivals) {
      // A rival has one logit, so the rows before have as many logits as sequences.
      logits[part.number] = feed_.logits_at(uncollected_extents_, place).front();
    } else {
      std::span<const float> own = feed_.logits_at(uncollected_extents_, place);
      if (part.first > 0 && !mirror_.changes_nothing()) {
        turned_.assign(own.begin(), own.end());
        mirror_.turn_logits(turned_);
        own = turned_;
      }
      for (size_t i = 0; i < width; ++i) out[i] += own[i] / static_cast<float>(row.sequence_count());
    }
  }
}

void BatchRunner::cut_into_parts(std::span<const Example> rows) {
  rows_ = rows;
  parts_.clear();
  uint32_t number = 0;
  for (const Example& row : rows) {
    RowPart part{.row = &row};
    for (size_t index = 0; index < row.sequence_count(); ++index, ++number) {
      part = {&row, part.first + part.sequence.length, row.sequence(index), number, part.end_word, part.end_word};
      while (part.end_word < row.words.size() && row.words[part.end_word] < part.first + part.sequence.length)
        ++part.end_word;
      if (part.sequence.length > architecture_->length_limit())
        fail("A row has {} tokens, and the model takes {}.", part.sequence.length, architecture_->length_limit());
      if (part.sequence.length > 0 || row.ids.empty()) parts_.push_back(part);
    }
  }
}

void BatchRunner::start_packing() {
  lengths_.clear();
  for (const RowPart& part : parts_) lengths_.push_back(part.sequence.length);
  packer_.start(lengths_);
}

OwnBatch BatchRunner::own_part(const MicroBatch& batch) {
  own_places_.clear();
  for (Place place : batch.places) {
    place.device -= static_cast<int32_t>(first_device_);
    if (place.device >= 0 && place.device < devices_) own_places_.push_back(place);
  }
  return {{batch.extents, own_places_}, parts_};
}

}  // namespace tightfit
