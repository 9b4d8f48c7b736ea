// Loads the models that --model names, and their device, when each is first needed.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include "base/observer.h"
#include "learner/compute.h"
#include "predict/ensemble.h"
#include "predict/prediction_needs.h"
#include "predict/text_predictor.h"
#include "predict/trained_model.h"
#include "tightfit/options.h"

namespace tightfit {

class LoadedModels {
 public:
  // Under `while_they_fit`, the models of one run stay in memory between uses, if the budget has room for them all.
  enum class Stay : uint8_t { never, while_they_fit };

  struct Use {
    std::shared_ptr<TextPredictor> predictor;
    size_t planned_host_bytes = 0;  // with the others that stay
  };

  LoadedModels(PredictorOptions options, Stay stay);

  const PredictorOptions& options() const { return options_; }
  // A change unloads the models, because their outputs change with it.
  void set_embeds(bool embeds);
  // So does this under --label-words, whose tokens depend on how the prompt ends.
  void set_template(const std::string& text_template);
  const Ensemble& ensemble();
  Compute& compute(Observer& observer);
  // Call `compute` first. The model must be one of the ensemble's.
  Use use(const TrainedModel& model, const StreamedTable& table);

 private:
  struct Kept {
    std::shared_ptr<TextPredictor> predictor;
    size_t own_host_bytes = 0;  // of its plan, less what depends on the table
    bool token_ids = false;
  };

  size_t bytes_beside(const TrainedModel& model, const StreamedTable& table) const;
  // Returns the host memory that keeping every model loaded takes, or nothing if they cannot all stay.
  std::optional<size_t> bytes_of_all(const Kept& one, size_t beside);

  PredictorOptions options_;
  Stay stay_;
  std::optional<Ensemble> ensemble_;
  Compute compute_;
  std::map<const TrainedModel*, Kept> kept_;
};

}  // namespace tightfit
