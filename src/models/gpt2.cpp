// GPT-2: a decoder with learned positions and layer norms, whose checkpoints hold each matrix transposed.

#include <cmath>

#include "models/decoder.h"
#include "models/families.h"

namespace tightfit {
namespace {

DecoderSizes read_gpt2_sizes(const JsonFields& json) {
  // Transformers also takes the usual key for each of its own.
  const auto size = [&](const char* own, const char* usual, int64_t fallback, int64_t most) {
    return read_size(json, json.has(usual) ? usual : own, fallback, most);
  };
  DecoderSizes sizes{.vocabulary = read_size(json, "vocab_size", 50'257),
                     .hidden = size("n_embd", "hidden_size", 768, int64_t{1} << 20U),
                     .layers = size("n_layer", "num_hidden_layers", 12, 1024),
                     .heads = size("n_head", "num_attention_heads", 12, 1024),
                     .positions = size("n_positions", "max_position_embeddings", 1024, op::kDropoutHeadStride),
                     .ties_words = json.flag("tie_word_embeddings", true)};
  require_whole_heads(json, sizes.hidden, sizes.heads);
  sizes.intermediate = read_size(json, "n_inner", 4 * sizes.hidden);
  sizes.key_heads = sizes.heads;
  sizes.head_size = sizes.hidden / sizes.heads;
  return sizes;
}

class Gpt2 final : public Decoder {
 public:
  Gpt2(const JsonFields& json, const std::optional<Classifier>& own)
      : Decoder(json,
                {.stock = {"gpt2", "GPT2", "transformer"},
                 .words = "wte",
                 .layers = "h",
                 .last_matrix = "mlp.c_proj",
                 .token_output = "classifier",
                 .dropout_keys = {"embd_pdrop", "attn_pdrop", "resid_pdrop"}},
                read_gpt2_sizes(json), own),
        activation_(read_activation(json, "activation_function", "gelu_new")),
        epsilon_(read_positive(json, "layer_norm_epsilon", 1e-5)),
        embedding_dropout_(read_dropout(json, "embd_pdrop", 0.1)),
        attention_dropout_(read_dropout(json, "attn_pdrop", 0.1)),
        residual_dropout_(read_dropout(json, "resid_pdrop", 0.1)),
        scales_by_size_(json.flag("scale_attn_weights", true)),
        scales_by_layer_(json.flag("scale_attn_by_inverse_layer_idx", false)) {
    require_setting(json, "add_cross_attention", "false");
    require_setting(json, "pruned_heads", "{}");
    require_setting(json, "token_classification_bias", "true");
  }

  int64_t parameters_outside_embeddings() const override {
    return layers() * width() * (4 * width() + 2 * sizes().intermediate);
  }

  float init_deviation(std::string_view parameter, float usual) const override {
    return parameter.ends_with(".c_proj.weight") ? usual / std::sqrt(static_cast<float>(2 * layers())) : usual;
  }

 protected:
  Value embeddings(const Scope& body, Value words, const ModelOptions& options) const override {
    const Value x = words + embedding(body / "wpe", Port::positions, {sizes().positions, width()});
    return dropout(body, x, rate_of(options.dropout.body, embedding_dropout_));
  }

  Value block(const Block& block, Value tokens, const ModelOptions& options) const override {
    const Scope& s = block.own;
    const float rate = rate_of(options.dropout.body, residual_dropout_);
    Value h = cast(layer_norm(s / "ln_1", tokens, epsilon_), options.compute);
    const std::vector<Value> qkv =
        split(transposed_linear(s / "attn.c_attn", h, 3 * width()), {width(), width(), width()});
    h = attention(s, block.picked(qkv[0]), qkv[1], qkv[2],
                  {.heads = sizes().heads,
                   .dropout = rate_of(options.dropout.body, attention_dropout_),
                   .causal = true,
                   .own_scale = score_scale(block.layer)});
    h = dropout(s, transposed_linear(s / "attn.c_proj", h, width()), rate);
    Value x = block.picked(tokens);
    x = x + cast(h, DType::f32);

    h = cast(layer_norm(s / "ln_2", x, epsilon_), options.compute);
    h = activate(transposed_linear(s / "mlp.c_fc", h, sizes().intermediate), activation_);
    return x + cast(dropout(s, transposed_linear(s / "mlp.c_proj", h, width()), rate), DType::f32);
  }

  Value final_norm(const Scope& body, Value x) const override { return layer_norm(body / "ln_f", x, epsilon_); }

 private:
  float score_scale(int64_t layer) const {
    const float scale = scales_by_size_ ? 1 / std::sqrt(static_cast<float>(sizes().head_size)) : 1;
    return scales_by_layer_ ? scale / static_cast<float>(layer + 1) : scale;
  }

  Activation activation_;
  float epsilon_, embedding_dropout_, attention_dropout_, residual_dropout_;
  bool scales_by_size_, scales_by_layer_;
};

}  // namespace

std::unique_ptr<Architecture> read_gpt2(const JsonFields& config, const std::optional<Classifier>& own) {
  return std::make_unique<Gpt2>(config, own);
}

}  // namespace tightfit
