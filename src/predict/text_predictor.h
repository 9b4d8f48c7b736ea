// Runs one loaded model with its tokenizer, on a device that is already open.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "data/tokens/text_encoder.h"
#include "learner/compute.h"
#include "learner/inference.h"
#include "predict/prediction_needs.h"
#include "predict/trained_model.h"
#include "tasks/task.h"
#include "text/tokenizer.h"
#include "tightfit/results.h"

namespace tightfit {

// The model and the device must outlive it.
class TextPredictor {
 public:
  // For a table of token ids, it loads no tokenizer and takes no texts.
  TextPredictor(const TrainedModel& model, const Compute& compute, const StreamedTable& table);

  size_t planned_host_bytes() const { return inference_.planned_host_bytes(); }
  size_t planned_device_bytes() const { return inference_.planned_device_bytes(); }
  // This many rows keep every device busy.
  size_t rows_per_call() const { return inference_.rows_per_call(); }
  // Call this only if the predictor takes texts.
  const Tokenizer& tokenizer() const { return encoder_->tokenizer(); }
  std::vector<EncodedRow> encode(const RowChunk& chunk) const;
  // There are no more `rows` than `rows_per_call()`. It adds their tokens to `counts`, and refuses logits that are not
  // finite.
  Outputs predict(std::span<const EncodedRow> rows, PassResult& counts);

 private:
  const Task& task_;
  bool uppercase_;
  std::unique_ptr<const TextEncoder> encoder_;
  Inference inference_;
};

}  // namespace tightfit
