// Phi-3 and Phi-4: Llama's decoder with fused projections, rotary positions on a part of each head, and LongRoPE.

#include <algorithm>

#include "models/decoder.h"
#include "models/families.h"

namespace tightfit {
namespace {

constexpr DecoderSizes kPhi3Sizes{
    .vocabulary = 32'064, .hidden = 3072, .intermediate = 8192, .positions = 4096, .pad = 32'000};

class Phi3 final : public Decoder {
 public:
  Phi3(const JsonFields& json, const std::optional<Classifier>& own)
      : Decoder(json, {.stock = {"phi3", "Phi3", "model"}, .dropout_keys = {"attention_dropout", "resid_pdrop"}},
                kPhi3Sizes.read_from(json), own),
        window_(json.has("sliding_window") ? read_size(json, "sliding_window", 0) : 0),
        rotary_(read_phi_rotary(json, {sizes().head_size, sizes().positions})),
        activation_(read_activation(json, "hidden_act", "silu")),
        epsilon_(read_positive(json, "rms_norm_eps", 1e-5)),
        attention_dropout_(read_dropout(json, "attention_dropout", 0)),
        residual_dropout_(read_dropout(json, "resid_pdrop", 0)) {
    for (const char* key : {"attention_bias", "mlp_bias", "lm_head_bias", "use_bidirectional_attention"})
      require_setting(json, key, "false");
  }

  // Each row chooses its frequencies by its own length, so that no result depends on the rows beside it.
  void word_factors(std::span<const int32_t> ids, std::span<float> out) const override {
    std::ranges::fill(out, std::ssize(ids) > rotary_.trained_length ? 1.0F : 0.0F);
  }

 protected:
  Value block(const Block& block, Value tokens, const ModelOptions& options) const override {
    const Scope& s = block.own;
    const DecoderSizes& size = sizes();
    const float rate = rate_of(options.dropout.body, residual_dropout_);
    Value h = cast(rms_norm(s / "input_layernorm", tokens, width(), epsilon_), options.compute);
    h = linear(s / "self_attn.qkv_proj", h, size.query_width() + 2 * size.key_width(), Bias::none);
    const std::vector<Value> qkv = split(h, {size.query_width(), size.key_width(), size.key_width()});
    h = rotary_attention(s, {block.picked(qkv[0]), qkv[1], qkv[2]}, rotary_,
                         {.heads = size.heads,
                          .dropout = rate_of(options.dropout.body, attention_dropout_),
                          .causal = true,
                          .window = window_});
    h = dropout(s, linear(s / "self_attn.o_proj", h, width(), Bias::none), rate);
    Value x = block.picked(tokens);
    x = x + cast(h, DType::f32);

    h = cast(rms_norm(s / "post_attention_layernorm", x, width(), epsilon_), options.compute);
    h = linear(s / "mlp.gate_up_proj", h, 2 * size.intermediate, Bias::none);
    const std::vector<Value> halves = split(h, {size.intermediate, size.intermediate});
    h = linear(s / "mlp.down_proj", gate(halves[0], halves[1], activation_), width(), Bias::none);
    return x + cast(dropout(s, h, rate), DType::f32);
  }

  Value final_norm(const Scope& body, Value x) const override { return rms_norm(body / "norm", x, width(), epsilon_); }

  void add_older_keys(Json& config) const override {
    rotary_.add_older_keys(config);
    config.set("partial_rotary_factor", rotary_.turned_share);
  }

 private:
  int64_t window_;
  RotaryConfig rotary_;
  Activation activation_;
  float epsilon_, attention_dropout_, residual_dropout_;
};

}  // namespace

std::unique_ptr<Architecture> read_phi3(const JsonFields& config, const std::optional<Classifier>& own) {
  return std::make_unique<Phi3>(config, own);
}

}  // namespace tightfit
