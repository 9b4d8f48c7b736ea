// Writes the sequences of one micro-batch into a Program's ports.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/random.h"
#include "data/tokens/example.h"
#include "learner/embedding_table.h"
#include "learner/joined_loss.h"
#include "models/architecture.h"
#include "plan/row_packer.h"
#include "runtime/runner.h"

namespace tightfit {

// Describes one sequence of a row.
struct RowPart {
  const Example* row;
  int32_t first;  // its start among the row's tokens
  Sequence sequence;
  uint32_t number;  // among the sequences of all the rows, including the empty ones
  // The row's words from `first_word` up to `end_word` lie in this sequence, or have no token.
  uint32_t first_word;
  uint32_t end_word;

  std::span<const int32_t> ids() const { return row->ids.subspan(first, sequence.length); }
};

// Holds the places on this process's devices, whose `row` is an index into `parts`.
struct OwnBatch : MicroBatch {
  std::span<const RowPart> parts;
};

class BatchFeed {
 public:
  // `devices` are those of this process.
  BatchFeed(Runner& runner, int64_t devices, const Architecture& architecture, Pooling pooling,
            const EmbeddingTable& words);

  // The logits have a line of this width for each sequence, or for each token.
  int64_t outputs() const { return logits_.width; }
  bool scores_tokens() const { return logits_.extent == Extent::tokens; }

  void feed_text(const OwnBatch& batch);
  void feed_keys(const OwnBatch& batch, Key step_key);
  void feed_labels(const OwnBatch& batch, double weight_factor);
  // Under `LossKind::given`, this makes each sequence's logits get their gradient from `loss`, times `scale`.
  void feed_gradients(const OwnBatch& batch, const JoinedLoss& loss, double scale);

  // Fetches the logits of the batch that ran last. They are there until the next call that feeds.
  void read_logits(Extents extents);
  // Returns the logits of the sequence at `place`, or of its token number `token`.
  std::span<const float> logits_at(Extents extents, const Place& place, int32_t token = 0) const;

 private:
  template <class T, class Fill>
  void feed_each_token(Port port, const OwnBatch& batch, std::vector<T>& values, int64_t width, T filler, Fill fill);
  template <class T, class Fill>
  void feed_each_row(Port port, const OwnBatch& batch, std::vector<T>& values, int64_t width, T filler, Fill fill);
  template <class SpanOf>
  void feed_spans(Port port, const OwnBatch& batch, SpanOf span_of);
  void feed_outside_lines(const OwnBatch& batch);
  void feed_masks(const OwnBatch& batch);
  void feed_tags(const OwnBatch& batch, double weight_factor);
  void feed_unit_weights(const OwnBatch& batch);

  Runner* runner_;
  int64_t devices_;
  const Architecture* architecture_;
  Pooling pooling_;
  const EmbeddingTable* words_;
  Type logits_;

  // These stage the values of one port at a time, and are reserved at full capacity.
  std::vector<int32_t> integers_;
  std::vector<float> floats_;
  std::vector<Key> keys_;
  std::vector<int64_t> masks_on_device_;
};

}  // namespace tightfit
