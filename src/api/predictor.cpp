#include "tightfit/predictor.h"

#include <algorithm>
#include <utility>

#include "console/console.h"
#include "options/option_values.h"
#include "predict/loaded_models.h"
#include "predict/table_pass.h"

namespace tightfit {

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

std::string Predictor::task() const { return std::string(name_of(loaded_->ensemble().record.labels.task)); }

std::vector<std::string> Predictor::outputs() const { return loaded_->ensemble().record.labels.output_names(); }

Predictions Predictor::predict(std::span<const std::string_view> texts, std::span<const std::string_view> second) {
  const Ensemble& models = loaded_->ensemble();
  if (models.members().size() == 1) return loaded_->use(models.first(), {}).predictor->predict(texts, second);
  Console quiet(true);
  Predictions mean;
  mean.logits = models.mean(loaded_->compute(quiet), [&](const Ensemble::Member& member) {
    Predictions own =
        loaded_->use(member.model, {.held_bytes = models.mean_bytes(texts.size())}).predictor->predict(texts, second);
    mean.tokens += own.tokens;
    mean.truncated_rows = std::max(mean.truncated_rows, own.truncated_rows);
    return std::move(own.logits);
  });
  add_scores(models.record.labels, mean);
  return mean;
}

TablePredictor::TablePredictor(const PredictorOptions& options)
    : loaded_(std::make_unique<LoadedModels>(options, LoadedModels::Stay::while_they_fit)) {
  check(options);
  loaded_->ensemble();
}

TablePredictor::TablePredictor(TablePredictor&& other) noexcept = default;
TablePredictor& TablePredictor::operator=(TablePredictor&& other) noexcept = default;
TablePredictor::~TablePredictor() = default;

PassResult TablePredictor::predict(const PredictOptions& options) { return predict_with(*loaded_, options); }

PassResult TablePredictor::evaluate(const EvaluateOptions& options) { return evaluate_with(*loaded_, options); }

}  // namespace tightfit
