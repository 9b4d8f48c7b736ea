#include "models/heads.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

namespace tightfit {
namespace {

constexpr std::string_view kOwnDense = "_dense";
constexpr std::string_view kOwnNorm = "_head_norm";
constexpr std::string_view kOwnOutput = "_output";

HeadLayers renamed(HeadLayers layers, std::string_view prefix) {
  if (!layers.dense.empty()) layers.dense = fmt::format("{}{}", prefix, kOwnDense);
  if (!layers.norm.empty()) layers.norm = fmt::format("{}{}", prefix, kOwnNorm);
  layers.output = fmt::format("{}{}", prefix, kOwnOutput);
  return layers;
}

}  // namespace

// Each shape of head has names of its own, so a further run never takes another's weights for its own.
HeadLayers layers_of(const StockClassifier& stock, const ModelOptions& options) {
  if (stock.computes(options)) return stock.layers;
  const Head& head = options.head;
  const float rate = stock.layers.dropout;
  if (head.kind == Head::Kind::stock) return renamed(stock.layers, name_of(options.pooling));
  if (head.kind == Head::Kind::linear) return renamed({.dropout = rate}, "linear");
  const HeadLayers mlp{
      .dense = "dense", .input_dropout = rate, .dropout = rate, .units = head.units, .activation = Activation::gelu};
  return renamed(mlp, fmt::format("mlp{}", head.units));
}

Value classify(const Scope& s, Value x, const StockClassifier& stock, const ModelOptions& options) {
  x = cast(x, DType::f32);
  if (options.pooling == Pooling::mean) x = row_mean(s, x);
  if (options.pooling == Pooling::attention) x = scored_mean(s.from(Origin::head) / kPoolingScores, x);
  // A copy, since a stage's input cannot be its output.
  if (options.embeds) return emit(op::Cast{DType::f32}, {x});
  return apply_head(s, x, layers_of(stock, options), options.outputs);
}

Value apply_head(const Scope& s, Value x, const HeadLayers& head, int64_t outputs) {
  x = cast(x, DType::f32);
  if (!head.dense.empty()) {
    x = dropout(s, x, head.input_dropout);
    x = linear(s.from(Origin::head) / head.dense, x, head.units > 0 ? head.units : x.type().width, head.dense_bias);
    x = activate(x, head.activation);
    if (!head.norm.empty()) x = layer_norm(s.from(Origin::head) / head.norm, x, head.norm_epsilon, head.norm_bias);
  }
  return linear(s.from(Origin::output) / head.output, dropout(s, x, head.dropout), outputs, head.output_bias);
}

std::vector<std::string> names_under_any_pooling(const std::string& parameter, const StockClassifier& stock) {
  std::vector<HeadLayers> forms = {stock.layers};
  forms.reserve(1 + kPoolingNames.size());
  for (const std::string_view pooling : kPoolingNames) forms.push_back(renamed(stock.layers, pooling));
  const size_t dot = parameter.rfind('.');
  std::vector names = {parameter};
  for (const auto layer : {&HeadLayers::dense, &HeadLayers::norm, &HeadLayers::output}) {
    if (std::ranges::count(forms, parameter.substr(0, dot), layer) == 0) continue;
    for (const HeadLayers& form : forms) names.push_back(form.*layer + parameter.substr(dot));
  }
  return names;
}

bool is_of_a_head(std::string_view tensor) {
  constexpr auto kLayerEnds =
      std::to_array<std::string_view>({".classifier", ".pre_classifier", ".head", kOwnNorm, ".pooler",
                                       ".sequence_summary", ".score", kPoolingScores, kOwnDense, kOwnOutput});
  return std::ranges::any_of(
      kLayerEnds, [&](std::string_view end) { return tensor.find(fmt::format("{}.", end)) != std::string_view::npos; });
}

}  // namespace tightfit
