// The config of an exported classifier, and where no stock class computes it, a module for `trust_remote_code=True`.
#pragma once

#include <string_view>

#include "models/heads.h"

namespace tightfit {

// The names by which Transformers knows a family.
struct StockNames {
  std::string_view model_type;
  std::string_view class_prefix;    // of ...Config, ...Model and ...ForSequenceClassification
  std::string_view body;            // the body's attribute, with which its weights' names start
  std::string_view body_arguments;  // after the config, for a body with no part of a head
  std::string_view base_prefix;     // of ...PreTrainedModel, if that is not `class_prefix`
};

// Whether the config's "architectures" has a class whose name ends in "For" and `task`.
bool has_class_for(const Json& config, std::string_view task);

// For the class whose name ends in "For" and `task`.
ModelFiles stock_files(Json config, const StockNames& names, std::string_view task);

ModelFiles classifier_files(Json config, const StockNames& names, const StockClassifier& stock,
                            const ModelOptions& options);

}  // namespace tightfit
