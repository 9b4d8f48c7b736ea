#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "graph/builder.h"
#include "models/architecture.h"
#include "models/layers.h"

namespace tightfit {

// Dropout, dense, activation and any norm, if there is a dense layer; then dropout and the output layer.
struct HeadLayers {
  std::string dense;  // its name; empty for none
  std::string output;
  float input_dropout = 0;
  float dropout = 0;
  Bias output_bias = Bias::added;
  int64_t units = 0;  // of the dense layer; 0 is as many as it reads
  Activation activation = Activation::tanh;
  Bias dense_bias = Bias::added;
  std::string norm;  // its name; empty for none
  float norm_epsilon = 0;
  Bias norm_bias = Bias::added;
};

// A family's classifier in Transformers.
struct StockClassifier {
  Pooling pooling;
  HeadLayers layers;

  bool computes(const ModelOptions& options) const {
    return options.pooling == pooling && options.head.kind == Head::Kind::stock;
  }
};

inline constexpr const char* kPoolingScores = "pooling_scores";

HeadLayers layers_of(const StockClassifier& stock, const ModelOptions& options);

// Computes in f32. Where the pooling picks a token, `x` already has one line a row.
Value classify(const Scope& s, Value x, const StockClassifier& stock, const ModelOptions& options);

// Gives logits for each line of `x`, in f32.
Value apply_head(const Scope& s, Value x, const HeadLayers& head, int64_t outputs);

// The parameter's own name, and for one of the stock head, those that it has under the other poolings.
std::vector<std::string> names_under_any_pooling(const std::string& parameter, const StockClassifier& stock);

// Whether a tensor's full name is that of some head's layer, in any family.
bool is_of_a_head(std::string_view tensor);

}  // namespace tightfit
