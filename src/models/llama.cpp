// Llama, Mistral, Qwen2 and Qwen3: one decoder, which they give different biases, windows and defaults.

#include "models/decoder.h"
#include "models/families.h"

namespace tightfit {
namespace {

enum class DecoderKind : uint8_t { llama, mistral, qwen2, qwen3 };

// Each layer's window, or 0.
std::vector<int64_t> read_windows(const JsonFields& json, DecoderKind kind, int64_t layers) {
  // Transformers reads a Mistral with these as another family.
  if (kind == DecoderKind::mistral) require_setting(json, "layer_types", "null");
  const bool slides =
      kind == DecoderKind::mistral || (kind != DecoderKind::llama && json.flag("use_sliding_window", false));
  const int64_t window =
      slides && !is_set_to_null(json, "sliding_window") ? read_size(json, "sliding_window", 4096) : 0;
  std::vector<int64_t> windows(layers, window);
  if (kind == DecoderKind::llama || kind == DecoderKind::mistral) return windows;

  const std::optional<std::vector<bool>> listed = read_sliding_layers(json, layers);
  for (int64_t layer = 0; layer < layers; ++layer) {
    if (listed ? !(*listed)[layer] : layer < json.integer("max_window_layers", 28)) {
      windows[layer] = 0;
    } else if (listed && window == 0) {
      refuse_option(json, "layer_types");
    }
  }
  return windows;
}

class Llama final : public Decoder {
 public:
  Llama(const JsonFields& json, DecoderKind kind, const StockNames& names, const DecoderSizes& defaults,
        const std::optional<Classifier>& own)
      : Decoder(json, {names}, defaults.read_from(json), own),
        activation_(read_activation(json, "hidden_act", "silu")),
        epsilon_(read_positive(json, "rms_norm_eps", 1e-6)),
        attention_dropout_(read_dropout(json, "attention_dropout", 0)),
        output_bias_(
            bias_if((kind == DecoderKind::llama || kind == DecoderKind::qwen3) && json.flag("attention_bias", false))),
        input_bias_(kind == DecoderKind::qwen2 ? Bias::added : output_bias_),
        mlp_bias_(bias_if(kind == DecoderKind::llama && json.flag("mlp_bias", false))),
        norms_heads_(kind == DecoderKind::qwen3),
        windows_(read_windows(json, kind, layers())),
        rotary_(read_rotary(json, {sizes().head_size, sizes().positions})) {
    require_setting(json, "use_bidirectional_attention", "false");
  }

  int64_t length_limit() const override { return length_limit_with(rotary_.stretch); }

 protected:
  Value block(const Block& block, Value tokens, const ModelOptions& options) const override {
    const Scope& s = block.own;
    Value h = cast(rms_norm(s / "input_layernorm", tokens, width(), epsilon_), options.compute);
    Projections heads = project(s / "self_attn", block.picked(h), h, input_bias_);
    if (norms_heads_) {
      heads.q = rms_norm(s / "self_attn.q_norm", heads.q, sizes().head_size, epsilon_);
      heads.k = rms_norm(s / "self_attn.k_norm", heads.k, sizes().head_size, epsilon_);
    }
    h = rotary_attention(s, heads, rotary_,
                         {.heads = sizes().heads,
                          .dropout = rate_of(options.dropout.body, attention_dropout_),
                          .causal = true,
                          .window = windows_[block.layer]});
    h = linear(s / "self_attn.o_proj", h, width(), output_bias_);
    Value x = block.picked(tokens);
    x = x + cast(h, DType::f32);

    h = cast(rms_norm(s / "post_attention_layernorm", x, width(), epsilon_), options.compute);
    return x + cast(gated_mlp(s / "mlp", h, activation_, mlp_bias_), DType::f32);
  }

  Value final_norm(const Scope& body, Value x) const override { return rms_norm(body / "norm", x, width(), epsilon_); }

  void add_older_keys(Json& config) const override { rotary_.add_older_keys(config); }

 private:
  Activation activation_;
  float epsilon_, attention_dropout_;
  Bias output_bias_, input_bias_, mlp_bias_;
  bool norms_heads_;
  std::vector<int64_t> windows_;
  RotaryConfig rotary_;
};

constexpr DecoderSizes kQwenSizes{.vocabulary = 151'936, .intermediate = 22'016, .key_heads = 32, .positions = 32'768};

}  // namespace

std::unique_ptr<Architecture> read_llama(const JsonFields& config, const std::optional<Classifier>& own) {
  return std::make_unique<Llama>(config, DecoderKind::llama, StockNames{"llama", "Llama", "model"}, DecoderSizes{},
                                 own);
}

std::unique_ptr<Architecture> read_mistral(const JsonFields& config, const std::optional<Classifier>& own) {
  constexpr DecoderSizes kSizes{.intermediate = 14'336, .key_heads = 8, .positions = 131'072};
  return std::make_unique<Llama>(config, DecoderKind::mistral, StockNames{"mistral", "Mistral", "model"}, kSizes, own);
}

std::unique_ptr<Architecture> read_qwen2(const JsonFields& config, const std::optional<Classifier>& own) {
  return std::make_unique<Llama>(config, DecoderKind::qwen2, StockNames{"qwen2", "Qwen2", "model"}, kQwenSizes, own);
}

std::unique_ptr<Architecture> read_qwen3(const JsonFields& config, const std::optional<Classifier>& own) {
  DecoderSizes sizes = kQwenSizes;
  sizes.head_size = 128;
  return std::make_unique<Llama>(config, DecoderKind::qwen3, StockNames{"qwen3", "Qwen3", "model"}, sizes, own);
}

}  // namespace tightfit
