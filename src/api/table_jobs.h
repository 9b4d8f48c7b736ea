// Runs `predict` and `evaluate` on models that may already be loaded.
#pragma once

#include "predict/loaded_models.h"
#include "tightfit/options.h"
#include "tightfit/results.h"

namespace tightfit {

// They use the options of `loaded` in place of their own `predictor`.
PassResult predict_with(LoadedModels& loaded, PredictOptions options);
PassResult evaluate_with(LoadedModels& loaded, EvaluateOptions options);

}  // namespace tightfit
