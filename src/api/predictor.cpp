#include "tightfit/predictor.h"

#include <algorithm>

#include "api/devices.h"
#include "api/option_values.h"
#include "api/trained_model.h"
#include "base/error.h"
#include "base/wording.h"
#include "data/text_encoder.h"
#include "train/scorer.h"
#include "train/scores.h"

namespace tightfit {
namespace {

// Bounds the tokens held at once, however many texts a call brings.
constexpr size_t kChunkRows = 256;

std::string_view checked_text(std::string_view text, size_t index) {
  if (valid_utf8_prefix(text) < text.size()) refuse("text {}: is not valid UTF-8.\nDecode it first.", index);
  return text;
}

}  // namespace

struct Predictor::Parts {
  explicit Parts(const PredictorOptions& options)
      : model(options),
        compute(open_device(options.resources)),
        encoder(model.tokenizer, {model.max_length, truncation_named(model.truncate)},
                ModelLimits{model.folder.architecture->length_limit(), model.folder.architecture->vocabulary_size()},
                compute.threads),
        scorer(*compute.backend, model.folder, static_cast<int64_t>(model.record.labels.outputs()), compute.precision,
               model.max_length) {}

  void append_logits(std::span<const TextRow> rows, Predictions& predictions) {
    const std::vector<Encoding> encodings =
        encoder.encode(rows, [&](size_t row) { return "the text " + in_quotes(rows[row].first); });
    std::vector<Example> examples;
    for (const Encoding& encoding : encodings) {
      examples.push_back({encoding.ids, encoding.second_segment});
      predictions.tokens += std::ssize(encoding.ids);
      predictions.truncated_rows += encoding.truncated ? 1 : 0;
    }
    const size_t count = rows.size() * model.record.labels.outputs();
    predictions.logits.resize(predictions.logits.size() + count);
    scorer.predict(examples, std::span(predictions.logits).last(count));
  }

  TrainedModel model;
  Compute compute;
  TextEncoder encoder;
  Scorer scorer;
};

Predictor::Predictor(const PredictorOptions& options) {
  check(options);
  parts_ = std::make_unique<Parts>(options);
}

Predictor::Predictor(Predictor&& other) noexcept = default;
Predictor& Predictor::operator=(Predictor&& other) noexcept = default;
Predictor::~Predictor() = default;

std::string Predictor::task() const { return std::string(name_of(parts_->model.record.labels.task)); }

std::vector<std::string> Predictor::outputs() const { return parts_->model.record.labels.output_names(); }

Predictions Predictor::predict(std::span<const std::string_view> texts, std::span<const std::string_view> second) {
  if (!second.empty() && second.size() != texts.size()) {
    refuse("there are {} first texts and {} second texts.\nGive both texts of every pair.", texts.size(),
           second.size());
  }
  Predictions predictions;
  for (size_t start = 0; start < texts.size(); start += kChunkRows) {
    std::vector<TextRow> rows;
    for (size_t i = start; i < std::min(start + kChunkRows, texts.size()); ++i) {
      rows.push_back({checked_text(texts[i], i)});
      if (!second.empty()) rows.back().second = checked_text(second[i], i);
    }
    parts_->append_logits(rows, predictions);
  }
  require_finite(predictions.logits);

  const LabelScheme& labels = parts_->model.record.labels;
  predictions.scores.resize(predictions.logits.size());
  for (size_t start = 0; start < predictions.logits.size(); start += labels.outputs()) {
    scores_from_logits(labels.task, std::span(predictions.logits).subspan(start, labels.outputs()),
                       std::span(predictions.scores).subspan(start, labels.outputs()));
  }
  return predictions;
}

}  // namespace tightfit
