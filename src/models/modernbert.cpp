// ModernBERT: a pre-norm encoder with rotary positions and GeGLU, most of whose layers attend within a window.
#include <algorithm>
#include <cmath>

#include "models/encoder.h"
#include "models/families.h"
#include "models/rotary_config.h"

namespace tightfit {
namespace {

std::vector<bool> local_layers_by(int64_t period, int64_t layers) {
  std::vector<bool> local(layers);
  for (int64_t layer = 0; layer < layers; ++layer) local[layer] = layer % period != 0;
  return local;
}

std::vector<bool> read_local_layers(const JsonFields& json, int64_t layers) {
  if (std::optional<std::vector<bool>> listed = read_sliding_layers(json, layers)) return *listed;
  return local_layers_by(read_size(json, "global_attn_every_n_layers", 3), layers);
}

Pooling read_pooling(const JsonFields& json) {
  const std::string name = json.text("classifier_pooling", "cls");
  if (name != "cls" && name != "mean") refuse_option(json, "classifier_pooling");
  return name == "cls" ? Pooling::first : Pooling::mean;
}

class ModernBert final : public Encoder {
 public:
  ModernBert(const JsonFields& json, const std::optional<Classifier>& own)
      : Encoder(json,
                {.stock = {"modernbert", "ModernBert", "model"},
                 .words = "embeddings.tok_embeddings",
                 .layers = "layers",
                 .last_matrix = "mlp.Wo",
                 .word_bias = "decoder",
                 .tied_words = "decoder",
                 .dropout_keys = {"embedding_dropout", "attention_dropout", "mlp_dropout"},
                 .head_dropout_key = "classifier_dropout"},
                {.vocabulary = 50'368, .intermediate = 1152, .layers = 22, .positions = 8192, .pad = 50'283}, own),
        is_local_(read_local_layers(json, layers())),
        window_(read_size(json, "local_attention", 128) / 2 + 1),
        global_(read_layer_rotary(json, {"full_attention", "global_rope_theta", 160'000},
                                  {even_head_size(), sizes().positions})),
        local_(read_layer_rotary(json, {"sliding_attention", "local_rope_theta", 10'000},
                                 {even_head_size(), sizes().positions})),
        pooling_(read_pooling(json)),
        activation_(read_activation(json, "hidden_activation", "gelu")),
        head_activation_(read_activation(json, "classifier_activation", "gelu")),
        norm_bias_(bias_if(json.flag("norm_bias", false))),
        attention_bias_(bias_if(json.flag("attention_bias", false))),
        mlp_bias_(bias_if(json.flag("mlp_bias", false))),
        head_bias_(bias_if(json.flag("classifier_bias", false))),
        epsilon_(read_positive(json, "norm_eps", 1e-5)),
        embedding_dropout_(read_dropout(json, "embedding_dropout", 0)),
        attention_dropout_(read_dropout(json, "attention_dropout", 0)),
        mlp_dropout_(read_dropout(json, "mlp_dropout", 0)),
        head_dropout_(read_dropout(json, "classifier_dropout", 0)) {
    require_setting(json, "rope_scaling", "null");
    require_setting(json, "sliding_window", std::to_string(window_ - 1));
  }

  void require_masked_lm() const override {
    Encoder::require_masked_lm();
    require_setting(config(), "decoder_bias", "true");
  }

  float init_deviation(std::string_view parameter, float usual) const override {
    if (parameter == "classifier.weight") return 1 / std::sqrt(static_cast<float>(width()));
    const bool is_scaled = parameter.ends_with(".Wo.weight") || parameter == "head.dense.weight";
    return is_scaled ? usual / std::sqrt(static_cast<float>(2 * layers())) : usual;
  }

  bool is_pre_norm() const override { return true; }

 protected:
  Value embeddings(const Scope& body, Value words, const ModelOptions& options) const override {
    return dropout(body, norm(body / "embeddings.norm", words), rate_of(options.dropout.body, embedding_dropout_));
  }

  // The residual stays f32, since a few of its features grow very large.
  Value block(const Block& block, Value tokens, const ModelOptions& options) const override {
    const Scope& s = block.own;
    const bool local = is_local_[block.layer];
    const float rate = rate_of(options.dropout.body, attention_dropout_);
    Value h = cast(block.layer == 0 ? tokens : norm(s / "attn_norm", tokens), options.compute);
    const std::vector<Value> qkv =
        split(linear(s / "attn.Wqkv", h, 3 * width(), attention_bias_), {width(), width(), width()});
    const RotaryConfig& rotary = local ? local_ : global_;
    const Value angles = rotary_angles(s, rotary.frequencies, rotary.amplitude);
    const Value q = rotate(qkv[0], angles);
    const Value k = rotate(qkv[1], angles);
    h = attention(s, q, k, qkv[2], {.heads = sizes().heads, .dropout = rate, .window = local ? window_ : 0});
    h = dropout(s, linear(s / "attn.Wo", block.picked(h), width(), attention_bias_), rate);
    Value x = block.picked(tokens);
    x = x + cast(h, DType::f32);

    h = cast(norm(s / "mlp_norm", x), options.compute);
    const std::vector<Value> halves = split(linear(s / "mlp.Wi", h, 2 * sizes().intermediate, mlp_bias_),
                                            {sizes().intermediate, sizes().intermediate});
    h = dropout(s, gate(halves[0], halves[1], activation_), rate_of(options.dropout.body, mlp_dropout_));
    return x + cast(linear(s / "mlp.Wo", h, width(), mlp_bias_), DType::f32);
  }

  Value after_blocks(const Scope& body, Value x) const override { return norm(body / "final_norm", x); }

  Value word_head(const Scope& root, Value x) const override {
    return norm(root / "head.norm", activate(linear(root / "head.dense", x, width(), head_bias_), head_activation_));
  }

  HeadLayers token_head(const DropoutRates& rates) const override { return stock_classifier(rates).layers; }

  StockClassifier stock_classifier(const DropoutRates& rates) const override {
    return {pooling_,
            {.dense = "head.dense",
             .output = "classifier",
             .dropout = rate_of(rates.head, head_dropout_),
             .activation = head_activation_,
             .dense_bias = head_bias_,
             .norm = "head.norm",
             .norm_epsilon = epsilon_,
             .norm_bias = norm_bias_}};
  }

  void add_older_keys(Json& config) const override {
    config.set("global_rope_theta", global_.theta);
    config.set("local_rope_theta", local_.theta);
    if (!Encoder::config().has("layer_types")) return;
    const int64_t period = std::find(is_local_.begin() + 1, is_local_.end(), false) - is_local_.begin();
    const bool can_be_said =
        is_local_ == local_layers_by(period, layers()) && global_.scaling.is_null() && local_.scaling.is_null();
    // Transformers 5 goes by "layer_types". A null stops Transformers 4, where it would compute another model.
    config.set("global_attn_every_n_layers", can_be_said ? Json(period) : Json());
  }

 private:
  Value norm(const Scope& s, Value x) const { return layer_norm(s, x, epsilon_, norm_bias_); }

  std::vector<bool> is_local_;
  int64_t window_;
  RotaryConfig global_, local_;
  Pooling pooling_;
  Activation activation_, head_activation_;
  Bias norm_bias_, attention_bias_, mlp_bias_, head_bias_;
  float epsilon_, embedding_dropout_, attention_dropout_, mlp_dropout_, head_dropout_;
};

}  // namespace

std::unique_ptr<Architecture> read_modernbert(const JsonFields& config, const std::optional<Classifier>& own) {
  return std::make_unique<ModernBert>(config, own);
}

}  // namespace tightfit
