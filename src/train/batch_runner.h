#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/random.h"
#include "data/example.h"
#include "models/architecture.h"
#include "runtime/runner.h"
#include "train/word_table.h"

namespace tightfit {

// How rows are cut into micro-batches.
struct Batching {
  Extents limit;  // of real tokens and rows
  int64_t longest_row = 0;
  DType compute = DType::f32;

  Capacity capacity(const Backend& backend) const;
};

// Runs a Program on any number of rows: cuts them into micro-batches, and packs each with no padding between rows.
class BatchRunner {
 public:
  BatchRunner(Program program, const Batching& batching, Backend& backend, TensorStore& store,
              const Architecture& architecture, const WordTable& words);

  Runner& runner() { return runner_; }
  // Adds the gradient of the rows' weighted mean loss to the state.
  void accumulate(std::span<const Example> rows, Key step_key);
  void predict(std::span<const Example> rows, std::span<float> logits);

 private:
  // The rows that the next micro-batch takes.
  std::span<const Example> cut(std::span<const Example> rows) const;
  Extents feed_tokens(std::span<const Example> rows);
  void feed_rows(std::span<const Example> rows, Extents extents);
  void feed_outside_lines(std::span<const Example> rows, Extents extents);
  void feed_labels(std::span<const Example> rows, Extents extents, double step_weight);
  void feed_keys(std::span<const Example> rows, Extents extents, Key step_key);

  Batching batching_;
  Backend* backend_;
  const Architecture* architecture_;
  const WordTable* words_;
  Runner runner_;
  int64_t outputs_;
  // Staging for one port at a time, reserved at capacity.
  std::vector<int32_t> integers_;
  std::vector<float> floats_;
  std::vector<Key> keys_;
};

}  // namespace tightfit
