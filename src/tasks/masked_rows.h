// The host's side of masked-LM training.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "data/tokens/dataset.h"
#include "data/tokens/masking.h"
#include "tasks/step_source.h"
#include "tightfit/results.h"

namespace tightfit {

// Gives `row` the targets and the weight under which `LossKind::given` is the mean over a step's masked tokens.
// `targets` has room for the row's word scores.
void weigh_by_masks(Example& row, std::span<float> targets);

// Holds masked copies of rows, and reuses its memory from call to call.
class MaskedRows {
 public:
  // A row's masks follow from the key and its number. Valid until the next call.
  std::span<const Example> mask(const Masking& masking, Key key, std::span<const Example> rows);

 private:
  std::vector<int32_t> ids_;
  std::vector<MaskedToken> masked_;
  std::vector<float> targets_;
  std::vector<Example> examples_;
};

// Masks each row anew in each epoch.
class MaskedSteps final : public StepSource {
 public:
  MaskedSteps(const Dataset& data, const Masking& masking, uint64_t seed)
      : data_(&data), masking_(&masking), key_(stream_key(seed, "masks")) {}

  std::span<const Example> examples(std::span<const uint32_t> rows, int64_t epoch) override;
  std::optional<double> prior_loss(std::span<const Example> /*step*/) const override { return std::nullopt; }

 private:
  const Dataset* data_;
  const Masking* masking_;
  Key key_;
  ExampleBuffer given_;
  std::array<MaskedRows, 2> buffers_;
  size_t calls_ = 0;
};

// Refuses a table in which no token can be masked.
void require_words(const Dataset& table, const Masking& masking);

// Held-out rows have the same masks at every evaluation and under every seed, so that losses can be compared.
Key held_out_mask_key();

// From each row's sums of word scores. Empty if no token was masked.
Metrics masked_metrics(std::span<const float> scores);

// --metric, or the loss if it is empty. Refuses any that `masked_metrics` does not give.
std::string resolve_masked_metric(const std::string& name);

}  // namespace tightfit
