#include "models/heads.h"

#include <fmt/ranges.h>

#include "models/layers.h"

namespace tightfit {
namespace {

constexpr std::string_view kMeanPoolingModule = R"("""A {prefix} classifier that reads the mean of its tokens."""

import torch
from torch import nn
from transformers import {prefix}Config, {prefix}Model, {prefix}PreTrainedModel
from transformers.modeling_outputs import SequenceClassifierOutput


class MeanPoolingConfig({prefix}Config):
    model_type = "{model_type}"


class MeanPoolingClassifier({prefix}PreTrainedModel):
    config_class = MeanPoolingConfig

    def __init__(self, config):
        super().__init__(config)
        self.{body} = {prefix}Model(config{body_arguments})
        {layers}
        self.post_init()

    def forward(self, input_ids=None, attention_mask=None, token_type_ids=None, labels=None, **kwargs):
        kwargs["return_dict"] = True
        encoded = self.{body}(input_ids, attention_mask=attention_mask, token_type_ids=token_type_ids, **kwargs)
        hidden = encoded.last_hidden_state
        mask = torch.ones_like(hidden[..., :1]) if attention_mask is None else attention_mask[..., None].to(hidden)
        mean = (hidden * mask).sum(1) / mask.sum(1)
        logits = {logits}
        loss = None if labels is None else self.row_loss(logits, labels)
        return SequenceClassifierOutput(loss, logits, encoded.hidden_states, encoded.attentions)

    def row_loss(self, logits, labels):
        if self.config.problem_type == "single_label_classification":
            return nn.functional.cross_entropy(logits, labels)
        if self.config.problem_type == "regression":
            return nn.functional.mse_loss(logits, labels.view_as(logits).to(logits))
        return nn.functional.binary_cross_entropy_with_logits(logits, labels.view_as(logits).to(logits))
)";

}  // namespace

TanhHead named_for(Pooling pooling, TanhHead head) {
  if (pooling == Pooling::mean) {
    head.dense = "mean_dense";
    head.output = "mean_output";
  }
  return head;
}

Value classify(const Scope& s, Value x, const TanhHead& head, const ModelOptions& options) {
  const TanhHead named = named_for(options.pooling, head);
  x = cast(x, DType::f32);
  if (options.pooling == Pooling::mean) x = row_mean(s, x);
  x = dropout(s, x, head.input_dropout);
  x = activate(linear(s.from(Origin::head) / named.dense, x, x.type().width), Activation::tanh);
  return linear(s.from(Origin::output) / named.output, dropout(s, x, head.dropout), options.outputs);
}

MeanHeadCode mean_head_code(const TanhHead& head) {
  return {", add_pooling_layer=False",
          {fmt::format("self.input_dropout = nn.Dropout({})", head.input_dropout),
           "self.mean_dense = nn.Linear(config.hidden_size, config.hidden_size)",
           fmt::format("self.dropout = nn.Dropout({})", head.dropout),
           "self.mean_output = nn.Linear(config.hidden_size, config.num_labels)"},
          "self.mean_output(self.dropout(torch.tanh(self.mean_dense(self.input_dropout(mean)))))"};
}

ModelFiles classifier_files(Json config, const StockNames& names, const MeanHeadCode& head, Pooling pooling) {
  config.erase("auto_map");
  if (pooling != Pooling::mean) {
    config.set("model_type", names.model_type);
    config.set("architectures", Json::Array{fmt::format("{}ForSequenceClassification", names.class_prefix)});
    return {.config = config};
  }
  const std::string model_type = fmt::format("{}{}", kMeanPoolingPrefix, names.model_type);
  config.set("model_type", model_type);
  config.set("architectures", Json::Array{"MeanPoolingClassifier"});
  config.set("auto_map", Json::Object{{"AutoConfig", "mean_pooling.MeanPoolingConfig"},
                                      {"AutoModelForSequenceClassification", "mean_pooling.MeanPoolingClassifier"}});
  const std::string code = fmt::format(
      kMeanPoolingModule, fmt::arg("prefix", names.class_prefix), fmt::arg("model_type", model_type),
      fmt::arg("body", names.body), fmt::arg("body_arguments", head.body_arguments),
      fmt::arg("layers", fmt::to_string(fmt::join(head.layers, "\n        "))), fmt::arg("logits", head.logits));
  return {.config = config, .code = {{"mean_pooling.py", code}}};
}

}  // namespace tightfit
