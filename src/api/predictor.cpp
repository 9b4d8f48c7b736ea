#include "tightfit/predictor.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "api/devices.h"
#include "api/ensemble.h"
#include "api/option_values.h"
#include "api/text_predictor.h"
#include "report/console.h"

namespace tightfit {

struct Predictor::Parts {
  Parts(const PredictorOptions& options, Observer& observer)
      : models(options), compute(open_device(options.resources, observer)) {
    for (const std::string& warning : models.warnings()) observer.warning(warning);
    if (models.members().size() == 1) only.emplace(models.first(), compute);
  }

  Ensemble models;
  Compute compute;
  std::optional<TextPredictor> only;  // one model stays loaded
};

Predictor::Predictor(const PredictorOptions& options) {
  check(options);
  check_resources(options.resources);
  Console quiet(true);
  parts_ = std::make_unique<Parts>(options, quiet);
}

Predictor::Predictor(Predictor&& other) noexcept = default;
Predictor& Predictor::operator=(Predictor&& other) noexcept = default;
Predictor::~Predictor() = default;

std::string Predictor::task() const { return std::string(name_of(parts_->models.record.labels.task)); }

std::vector<std::string> Predictor::outputs() const { return parts_->models.record.labels.output_names(); }

Predictions Predictor::predict(std::span<const std::string_view> texts, std::span<const std::string_view> second) {
  if (parts_->only) return parts_->only->predict(texts, second);
  const Ensemble& models = parts_->models;
  Predictions mean;
  mean.logits = models.mean(parts_->compute, [&](const Ensemble::Member& member) {
    TextPredictor predictor(member.model, parts_->compute, {.held_bytes = models.mean_bytes(texts.size())});
    Predictions own = predictor.predict(texts, second);
    mean.tokens += own.tokens;
    mean.truncated_rows = std::max(mean.truncated_rows, own.truncated_rows);
    return std::move(own.logits);
  });
  add_scores(models.record.labels, mean);
  return mean;
}

}  // namespace tightfit
