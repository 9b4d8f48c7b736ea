#include "tightfit/predictor.h"

#include "api/devices.h"
#include "api/option_values.h"
#include "api/text_predictor.h"
#include "report/console.h"

namespace tightfit {

struct Predictor::Parts {
  Parts(const PredictorOptions& options, Observer& observer)
      : model(options), compute(open_device(options.resources, observer)), predictor(model, compute) {}

  TrainedModel model;
  Compute compute;
  TextPredictor predictor;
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

std::string Predictor::task() const { return std::string(name_of(parts_->model.record.labels.task)); }

std::vector<std::string> Predictor::outputs() const { return parts_->model.record.labels.output_names(); }

Predictions Predictor::predict(std::span<const std::string_view> texts, std::span<const std::string_view> second) {
  return parts_->predictor.predict(texts, second);
}

}  // namespace tightfit
