#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "graph/builder.h"
#include "models/architecture.h"

namespace tightfit {

// The classifier of BERT and its kin: dense, tanh, dropout, dense.
struct TanhHead {
  std::string dense;   // the first layer's name
  std::string output;  // the second's
  float input_dropout = 0;
  float dropout = 0;
};

// Transformers' classes cannot pool by the mean. Such a model is exported under a model type and weight names of its
// own, so that no stock class loads it in silence, with a module that `trust_remote_code=True` loads.
inline constexpr std::string_view kMeanPoolingPrefix = "tightfit-mean-";
TanhHead named_for(Pooling pooling, TanhHead head);

// Computes in f32. With first-token pooling, `x` already has one line a row.
Value classify(const Scope& s, Value x, const TanhHead& head, const ModelOptions& options);

// The names by which Transformers knows a family.
struct StockNames {
  std::string_view model_type;
  std::string_view class_prefix;  // of ...Config, ...Model and ...ForSequenceClassification
  std::string_view body;          // the body's attribute, with which its weights' names start
};

// The Python that sets a family's mean-pooling module apart.
struct MeanHeadCode {
  std::string body_arguments;  // after the config
  std::vector<std::string> layers;
  std::string logits;  // from `mean`
};
MeanHeadCode mean_head_code(const TanhHead& head);

ModelFiles classifier_files(Json config, const StockNames& names, const MeanHeadCode& head, Pooling pooling);

}  // namespace tightfit
