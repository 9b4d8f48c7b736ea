#pragma once

#include <string>

#include "model_files/model_record.h"
#include "tightfit/options.h"
#include "tightfit/results.h"

namespace tightfit {

// The `README.md` of a trained model, from the run's resolved options. It is meant to be published, so it holds no
// local path. `has_own_code`: Transformers needs the module in the model's folder.
std::string model_card(const ModelRecord& record, const TrainOptions& options, const FoldResult& result,
                       bool has_own_code);
std::string masked_model_card(const ModelRecord& record, const TrainOptions& options, const FoldResult& result);

}  // namespace tightfit
