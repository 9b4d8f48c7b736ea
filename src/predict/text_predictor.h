#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "data/tokens/text_encoder.h"
#include "learner/compute.h"
#include "learner/scorer.h"
#include "predict/prediction_needs.h"
#include "predict/trained_model.h"
#include "tightfit/predictor.h"

namespace tightfit {

// Fills in the scores from the logits, which must be finite.
void add_scores(const LabelScheme& labels, Predictions& predictions);

// From texts or token ids to predictions, on a device that is already open. The model and the device outlive it.
class TextPredictor {
 public:
  // For a table of token ids, it loads no tokenizer and takes no texts.
  TextPredictor(const TrainedModel& model, const Compute& compute, const StreamedTable& table = {});

  size_t planned_host_bytes() const { return scorer_.planned_host_bytes(); }
  size_t planned_device_bytes() const { return scorer_.planned_device_bytes(); }
  // Enough to keep every device busy.
  size_t rows_per_call() const { return scorer_.rows_per_call(); }
  // Only if it takes texts.
  const Tokenizer& tokenizer() const { return encoder_->tokenizer(); }
  // As `Predictor::predict`.
  Predictions predict(std::span<const std::string_view> texts, std::span<const std::string_view> second);
  // `rows` are fit for the model, and no more than `rows_per_call()`.
  Predictions predict(std::span<const Encoding> rows);

 private:
  void append_logits(std::span<const Encoding> rows, Predictions& predictions);

  const LabelScheme& labels_;
  bool uppercase_;
  std::unique_ptr<const TextEncoder> encoder_;
  Scorer scorer_;
};

}  // namespace tightfit
