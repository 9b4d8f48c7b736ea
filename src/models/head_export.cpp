#include "models/head_export.h"

#include <fmt/ranges.h>

#include <array>
#include <utility>

namespace tightfit {
namespace {

constexpr std::string_view kModule = R"("""A {prefix} classifier. Pooling: {pooling}. Head: {head}."""

import torch
from torch import nn
from transformers import {prefix}Config, {prefix}Model, {base_prefix}PreTrainedModel
from transformers.modeling_outputs import SequenceClassifierOutput


class PooledClassifierConfig({prefix}Config):
    model_type = "{model_type}"


class PooledClassifier({base_prefix}PreTrainedModel):
    config_class = PooledClassifierConfig

    def __init__(self, config):
        super().__init__(config)
        self.{body} = {prefix}Model(config{body_arguments})
        {layers}
        self.post_init()

    def forward(self, input_ids=None, attention_mask=None, token_type_ids=None, labels=None, **kwargs):
        kwargs["return_dict"] = True
        if token_type_ids is not None:
            kwargs["token_type_ids"] = token_type_ids
        encoded = self.{body}(input_ids, attention_mask=attention_mask, **kwargs)
        hidden = encoded.last_hidden_state
        mask = torch.ones_like(hidden[..., :1]) if attention_mask is None else attention_mask[..., None]
        mask = mask.bool()
        {steps}
        loss = None if labels is None else self.row_loss(logits, labels)
        return SequenceClassifierOutput(loss, logits, encoded.hidden_states, encoded.attentions)

    def row_loss(self, logits, labels):
        if self.config.problem_type == "single_label_classification":
            return nn.functional.cross_entropy(logits, labels)
        if self.config.problem_type == "regression":
            return nn.functional.mse_loss(logits, labels.view_as(logits).to(logits))
        return nn.functional.binary_cross_entropy_with_logits(logits, labels.view_as(logits).to(logits))
)";

// Lines of Python: those that make the layers, and those that lead from `hidden` and `mask` to `logits`.
struct HeadCode {
  std::vector<std::string> layers;
  std::vector<std::string> steps;
};

// Each holds for padding on either side.
void add_pooling(HeadCode& code, Pooling pooling) {
  if (pooling == Pooling::mean) {
    code.steps.emplace_back("x = (hidden * mask).sum(1) / mask.sum(1)");
  } else if (pooling == Pooling::attention) {
    code.layers.push_back(fmt::format("self.{} = nn.Linear(config.hidden_size, 1, bias=False)", kPoolingScores));
    code.steps.push_back(fmt::format("scores = self.{}(hidden).masked_fill(~mask, -torch.inf)", kPoolingScores));
    code.steps.emplace_back("x = (hidden * scores.softmax(1)).sum(1)");
  } else {
    code.steps.push_back(fmt::format("picked = mask & (mask.cumsum(1) == {})",
                                     pooling == Pooling::first ? "1" : "mask.sum(1, keepdim=True)"));
    code.steps.emplace_back("x = (hidden * picked).sum(1)");
  }
}

// In the order of `Activation`.
constexpr auto kActivations =
    std::to_array<std::string_view>({"nn.functional.gelu(x)", R"(nn.functional.gelu(x, approximate="tanh"))",
                                     "x.relu()", "nn.functional.silu(x)", "x.tanh()"});

std::string_view argument_for(Bias bias) { return bias == Bias::none ? ", bias=False" : ""; }

void add_layers(HeadCode& code, const HeadLayers& head) {
  const std::string units = head.units > 0 ? std::to_string(head.units) : "config.hidden_size";
  if (!head.dense.empty()) {
    code.layers.push_back(fmt::format("self.input_dropout = nn.Dropout({})", head.input_dropout));
    code.layers.push_back(
        fmt::format("self.{} = nn.Linear(config.hidden_size, {}{})", head.dense, units, argument_for(head.dense_bias)));
    code.steps.push_back(fmt::format("x = self.{}(self.input_dropout(x))", head.dense));
    code.steps.push_back(fmt::format("x = {}", kActivations.at(static_cast<size_t>(head.activation))));
  }
  if (!head.norm.empty()) {
    code.layers.push_back(fmt::format("self.{} = nn.LayerNorm({}, eps={}{})", head.norm, units, head.norm_epsilon,
                                      argument_for(head.norm_bias)));
    code.steps.push_back(fmt::format("x = self.{}(x)", head.norm));
  }
  code.layers.push_back(fmt::format("self.dropout = nn.Dropout({})", head.dropout));
  code.layers.push_back(
      fmt::format("self.{} = nn.Linear({}, config.num_labels{})", head.output, units, argument_for(head.output_bias)));
  code.steps.push_back(fmt::format("logits = self.{}(self.dropout(x))", head.output));
}

std::string indented(const std::vector<std::string>& lines) { return fmt::to_string(fmt::join(lines, "\n        ")); }

}  // namespace

bool has_class_for(const Json& config, std::string_view task) {
  return config["architectures"].dump().find(fmt::format("For{}", task)) != std::string::npos;
}

ModelFiles stock_files(Json config, const StockNames& names, std::string_view task) {
  config.erase("auto_map");
  config.erase(kHeadKey);
  config.set("model_type", names.model_type);
  config.set("architectures", Json::Array{fmt::format("{}For{}", names.class_prefix, task)});
  return {.config = std::move(config)};
}

ModelFiles classifier_files(Json config, const StockNames& names, const StockClassifier& stock,
                            const ModelOptions& options) {
  if (stock.computes(options)) return stock_files(std::move(config), names, "SequenceClassification");
  const std::string model_type = own_model_type(options.pooling, names.model_type);
  config.set("model_type", model_type);
  config.set(kHeadKey, name_of(options.head));
  config.set("architectures", Json::Array{"PooledClassifier"});
  config.set("auto_map", Json::Object{{"AutoConfig", "pooled_classifier.PooledClassifierConfig"},
                                      {"AutoModelForSequenceClassification", "pooled_classifier.PooledClassifier"}});
  HeadCode code;
  add_pooling(code, options.pooling);
  add_layers(code, layers_of(stock, options));
  const std::string text =
      fmt::format(kModule, fmt::arg("prefix", names.class_prefix),
                  fmt::arg("base_prefix", names.base_prefix.empty() ? names.class_prefix : names.base_prefix),
                  fmt::arg("pooling", name_of(options.pooling)), fmt::arg("head", name_of(options.head)),
                  fmt::arg("model_type", model_type), fmt::arg("body", names.body),
                  fmt::arg("body_arguments", names.body_arguments), fmt::arg("layers", indented(code.layers)),
                  fmt::arg("steps", indented(code.steps)));
  return {.config = std::move(config), .code = {{"pooled_classifier.py", text}}};
}

}  // namespace tightfit
