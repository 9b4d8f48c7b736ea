// Runs a Program on any number of rows, a micro-batch at a time.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "data/tokens/symmetry.h"
#include "learner/batch_feed.h"
#include "learner/joined_loss.h"
#include "plan/row_packer.h"
#include "runtime/runner.h"

namespace tightfit {

// Says how a model reads a row.
struct RowReading {
  Pooling pooling;
  Joining joining = Joining::none;
  LossKind loss = LossKind::given;  // of the joined logits, in training
  double temperature = 1;           // likewise
  Mirror mirror;                    // of the logits of a row's second sequence, in prediction
};

// Every rank is given the same rows, and feeds each of its own devices that device's share.
class BatchRunner {
 public:
  BatchRunner(Program program, const Batching& batching, Backend& backend, TensorStore& store,
              const Architecture& architecture, const RowReading& reading, const EmbeddingTable& words,
              const Runner* lender = nullptr);
  BatchRunner(const BatchRunner&) = delete;
  BatchRunner& operator=(const BatchRunner&) = delete;
  ~BatchRunner() = default;

  Runner& runner() { return runner_; }

  // Adds the gradient of the weighted mean loss over the rows' targets, times `loss_scale`, to the state. If the loss
  // joins sequences, it is computed here and returned. Otherwise it is added to `Port::loss`, times the scale.
  std::optional<double> accumulate(std::span<const Example> rows, Key step_key, double loss_scale);

  size_t logits_of(const Example& row) const;
  // Every rank gets all the logits.
  void predict(std::span<const Example> rows, std::span<float> logits);

 private:
  void cut_into_parts(std::span<const Example> rows);
  void start_packing();
  OwnBatch own_part(const MicroBatch& batch);
  size_t row_of(const RowPart& part) const { return static_cast<size_t>(part.row - rows_.data()); }
  void settle_split_rows(Key step_key);
  void keep_unsettled_logits(const OwnBatch& batch);
  void collect(std::span<float> logits);

  const Architecture* architecture_;
  Joining joining_;
  Mirror mirror_;
  std::vector<float> turned_;
  Ranks* ranks_;
  int64_t first_device_;
  int64_t devices_;  // of this process
  RowPacker packer_;
  Runner runner_;
  BatchFeed feed_;
  JoinedLoss joined_;

  std::span<const Example> rows_;
  std::vector<RowPart> parts_;
  std::vector<int32_t> lengths_;
  std::vector<Place> own_places_;
  std::vector<int32_t> batch_of_row_;
  std::vector<size_t> first_logits_;  // of each row that is predicted
  // These two describe the micro-batch whose logits are still on the devices.
  std::vector<Place> uncollected_;
  Extents uncollected_extents_;
};

}  // namespace tightfit
