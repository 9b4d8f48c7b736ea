// Runs a Program on any number of rows, by filling its ports with each micro-batch in turn.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/random.h"
#include "data/tokens/example.h"
#include "learner/embedding_table.h"
#include "models/architecture.h"
#include "plan/row_packer.h"
#include "runtime/runner.h"

namespace tightfit {

// Every rank is given the same rows, and feeds each of its own devices that device's share.
class BatchRunner {
 public:
  BatchRunner(Program program, const Batching& batching, Backend& backend, TensorStore& store,
              const Architecture& architecture, Pooling pooling, const EmbeddingTable& words,
              const Runner* lender = nullptr);

  Runner& runner() { return runner_; }
  // Adds the gradient of the weighted mean loss over the rows' targets, times `loss_scale`, to the state.
  void accumulate(std::span<const Example> rows, Key step_key, double loss_scale);
  // Every rank gets all the logits.
  void predict(std::span<const Example> rows, std::span<float> logits);

 private:
  struct Batch : MicroBatch {
    std::span<const Example> rows;
  };

  void start(std::span<const Example> rows);
  Batch own_part(const MicroBatch& batch, std::span<const Example> rows);
  template <class T, class Fill>
  void feed_each_token(Port port, const Batch& batch, std::vector<T>& values, int64_t width, T filler, Fill fill);
  template <class T, class Fill>
  void feed_each_row(Port port, const Batch& batch, std::vector<T>& values, int64_t width, T filler, Fill fill);
  template <class SpanOf>
  void feed_spans(Port port, const Batch& batch, SpanOf span_of);
  void feed_text(const Batch& batch);
  void feed_outside_lines(const Batch& batch);
  void feed_masks(const Batch& batch);
  void feed_labels(const Batch& batch, double weight_factor);
  void feed_keys(const Batch& batch, Key step_key);
  void collect(std::span<float> logits);

  const Architecture* architecture_;
  Pooling pooling_;
  const EmbeddingTable* words_;
  Ranks* ranks_;
  int64_t first_device_;
  int64_t devices_;  // of this process
  RowPacker packer_;
  Runner runner_;
  int64_t outputs_;
  std::vector<int32_t> lengths_;
  std::vector<Place> own_places_;
  // These two describe the micro-batch whose logits are still on the devices.
  std::vector<Place> uncollected_;
  int64_t uncollected_rows_ = 0;
  // These stage the values of one port at a time, and are reserved at full capacity.
  std::vector<int32_t> integers_;
  std::vector<float> floats_;
  std::vector<Key> keys_;
  std::vector<int64_t> masks_on_device_;
};

}  // namespace tightfit
