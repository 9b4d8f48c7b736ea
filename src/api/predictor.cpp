#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "api/table_jobs.h"
#include "base/error.h"
#include "base/wording.h"
#include "console/console.h"
#include "data/cells/text_template.h"
#include "metrics/outputs.h"
#include "options/option_values.h"
#include "predict/ensemble.h"
#include "predict/loaded_models.h"
#include "predict/text_predictor.h"
#include "tightfit/options.h"
#include "tightfit/predictor.h"
#include "tightfit/results.h"

namespace tightfit {
namespace {

void check_texts(std::span<const std::string_view> texts, std::span<const std::string_view> second) {
  if (!second.empty() && second.size() != texts.size())
    refuse("there are {} first texts and {} second texts.\nGive both texts of every pair.", texts.size(),
           second.size());
  const auto is_valid = [](std::string_view text) { return valid_utf8_prefix(text) == text.size(); };
  for (size_t i = 0; i < texts.size(); ++i) {
    if (!is_valid(texts[i]) || (!second.empty() && !is_valid(second[i])))
      refuse("text {}: is not valid UTF-8.\nDecode it first.", i);
  }
}

// It goes in chunks, which bound the tokens that are held at once.
Outputs predict_texts(TextPredictor& predictor, const ModelRecord& record, std::span<const std::string_view> texts,
                      std::span<const std::string_view> second, PassResult& counts) {
  // A model that answers a question gets it with each text.
  const std::string question =
      record.is_prompted() && second.empty() ? template_for_column(record.text_template, "text", "a Predictor") : "";
  const TextTemplate pattern(question.empty() ? "{text}" : question);
  Outputs logits;
  for (size_t start = 0; start < texts.size(); start += predictor.rows_per_call()) {
    const size_t count = std::min(predictor.rows_per_call(), texts.size() - start);
    RowChunk chunk;
    for (size_t row = start; row < start + count; ++row) {
      chunk.first.push_back(pattern.filled([&](size_t /*column*/) { return texts[row]; }, chunk.fields));
      if (!second.empty()) chunk.second.push_back(second[row]);
    }
    logits.append(predictor.predict(predictor.encode(chunk), counts));
  }
  return logits;
}

}  // namespace

Predictor::Predictor(const PredictorOptions& options)
    : loaded_(std::make_unique<LoadedModels>(options, LoadedModels::Stay::while_they_fit)) {
  check(options);
  const Ensemble& models = loaded_->ensemble();
  Console quiet(true);
  loaded_->compute(quiet);
  for (const std::string& warning : models.warnings()) quiet.warning(warning);
  if (models.members().size() == 1) loaded_->use(models.first(), {});
}

Predictor::Predictor(Predictor&& other) noexcept = default;
Predictor& Predictor::operator=(Predictor&& other) noexcept = default;
Predictor::~Predictor() = default;

std::string Predictor::task() const { return std::string(loaded_->ensemble().task().name()); }

std::vector<std::string> Predictor::outputs() const { return loaded_->ensemble().task().output_names(); }

Predictions Predictor::predict(std::span<const std::string_view> texts, std::span<const std::string_view> second) {
  const Ensemble& models = loaded_->ensemble();
  if (models.task().head().scored != Scored::rows)
    refuse("a Predictor gives the same outputs for each text, and this model is {}.\nUse a TablePredictor.",
           models.task().description());
  check_texts(texts, second);
  Console quiet(true);
  Predictions predictions;
  const size_t held_bytes = models.members().size() == 1 ? 0 : models.mean_bytes(texts.size());
  Outputs logits = models.mean(loaded_->compute(quiet), [&](const Ensemble::Member& member) {
    PassResult counts;
    Outputs own = predict_texts(*loaded_->use(member.model, {.held_bytes = held_bytes}).predictor, member.model.record,
                                texts, second, counts);
    predictions.tokens += counts.tokens;
    predictions.truncated_rows = std::max(predictions.truncated_rows, counts.truncated_rows);
    return own;
  });
  Outputs scores{logits.starts};
  for (size_t row = 0; row < logits.rows(); ++row)
    models.task().write_scores(logits.row(row), scores.of_rows(row, row + 1));
  predictions.logits = std::move(logits.values);
  predictions.scores = std::move(scores.values);
  return predictions;
}

TablePredictor::TablePredictor(const PredictorOptions& options)
    : loaded_(std::make_unique<LoadedModels>(options, LoadedModels::Stay::while_they_fit)) {
  check(options);
  loaded_->ensemble();
}

TablePredictor::TablePredictor(TablePredictor&& other) noexcept = default;
TablePredictor& TablePredictor::operator=(TablePredictor&& other) noexcept = default;
TablePredictor::~TablePredictor() = default;

std::string TablePredictor::task() const { return std::string(loaded_->ensemble().task().name()); }

PassResult TablePredictor::predict(const PredictOptions& options) { return predict_with(*loaded_, options); }

PassResult TablePredictor::evaluate(const EvaluateOptions& options) { return evaluate_with(*loaded_, options); }

}  // namespace tightfit
