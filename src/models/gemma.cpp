// Gemma 2 and 3: a decoder with a norm on both sides of each sublayer, whose layers alternate between a window and the
// whole row.

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "models/decoder.h"
#include "models/families.h"

namespace tightfit {
namespace {

// Whether each layer attends within a window. Without a list, the last of every `period` layers does not.
std::vector<bool> read_gemmas_sliding_layers(const JsonFields& json, int64_t layers, int64_t period) {
  std::vector<bool> slides(layers);
  for (int64_t layer = 0; layer < layers; ++layer) slides[layer] = (layer + 1) % period != 0;
  slides = read_sliding_layers(json, layers).value_or(slides);
  if (is_set_to_null(json, "sliding_window") && std::ranges::count(slides, true) > 0)
    refuse_option(json, "sliding_window");
  return slides;
}

// 0 is none.
float read_soft_cap(const JsonFields& json, std::string_view key, float fallback) {
  if (json.has(key)) return read_positive(json, key, fallback);
  return is_set_to_null(json, key) ? 0 : fallback;
}

// All in which the two generations differ.
struct GemmaSettings {
  StockNames names;
  DecoderSizes sizes;
  std::vector<bool> slides;
  RotaryConfig global, local;
  float attention_cap = 0, logit_cap = 0;
  bool norms_heads = false;
  bool is_two_way = false;
};

constexpr DecoderSizes kGemma2Sizes{256'000, 2304, 9216, 26, 8, 4, 256, 8192, 0, true};
constexpr DecoderSizes kGemma3Sizes{262'208, 2304, 9216, 26, 8, 4, 256, 131'072, 0, true};

class Gemma : public Decoder {
 public:
  Gemma(const JsonFields& json, const GemmaSettings& settings, const std::optional<Classifier>& own)
      : Decoder(json, {settings.names}, settings.sizes, own),
        settings_(settings),
        window_(read_size(json, "sliding_window", 4096)),
        activation_(read_activation(json, "hidden_activation", "gelu_pytorch_tanh")),
        epsilon_(read_positive(json, "rms_norm_eps", 1e-6)),
        attention_dropout_(read_dropout(json, "attention_dropout", 0)),
        score_scale_(1 / std::sqrt(read_positive(json, "query_pre_attn_scalar", 256))),
        bias_(bias_if(json.flag("attention_bias", false))) {}

  bool tokens_see_later_ones() const override { return settings_.is_two_way; }

  std::optional<LanguageHead> language_head() const override {
    std::optional<LanguageHead> head = settings_.is_two_way ? std::nullopt : Decoder::language_head();
    if (head) head->soft_cap = settings_.logit_cap;
    return head;
  }

 protected:
  Value embeddings(const Scope& /*body*/, Value words, const ModelOptions& /*options*/) const override {
    return emit(op::Scale{std::sqrt(static_cast<float>(width()))}, {words});
  }

  Value block(const Block& block, Value tokens, const ModelOptions& options) const override {
    const Scope& s = block.own;
    Value h = cast(norm(s / "input_layernorm", tokens), options.compute);
    h = linear(s / "self_attn.o_proj", self_attention(block, h, options), width(), bias_);
    const Value x = block.picked(tokens) + norm(s / "post_attention_layernorm", cast(h, DType::f32));

    h = cast(norm(s / "pre_feedforward_layernorm", x), options.compute);
    h = gated_mlp(s / "mlp", h, activation_, Bias::none);
    return x + norm(s / "post_feedforward_layernorm", cast(h, DType::f32));
  }

  Value final_norm(const Scope& body, Value x) const override { return norm(body / "norm", x); }

  const GemmaSettings& settings() const { return settings_; }

 private:
  Value norm(const Scope& s, Value x) const { return zero_centred_rms_norm(s, x, width(), epsilon_); }

  Value self_attention(const Block& block, Value tokens, const ModelOptions& options) const {
    const Scope s = block.own / "self_attn";
    const bool slides = settings_.slides[block.layer];
    const bool is_two_way = settings_.is_two_way;
    // A window on both sides needs every token's query, and has half of its width on each.
    Projections heads = project(s, is_two_way ? tokens : block.picked(tokens), tokens, bias_);
    const int64_t window = is_two_way ? window_ / 2 + 1 : window_;
    if (settings_.norms_heads) {
      heads.q = zero_centred_rms_norm(s / "q_norm", heads.q, sizes().head_size, epsilon_);
      heads.k = zero_centred_rms_norm(s / "k_norm", heads.k, sizes().head_size, epsilon_);
    }
    const Value a = rotary_attention(s, heads, slides ? settings_.local : settings_.global,
                                     {.heads = sizes().heads,
                                      .dropout = rate_of(options.dropout.body, attention_dropout_),
                                      .causal = !is_two_way,
                                      .window = slides ? window : 0,
                                      .own_scale = score_scale_,
                                      .soft_cap = settings_.attention_cap});
    return is_two_way ? block.picked(a) : a;
  }

  GemmaSettings settings_;
  int64_t window_;
  Activation activation_;
  float epsilon_, attention_dropout_, score_scale_;
  Bias bias_;
};

class Gemma2 final : public Gemma {
 public:
  using Gemma::Gemma;

  int64_t length_limit() const override { return length_limit_with(settings().global.stretch); }

  ModelFiles files(const ModelOptions& options) const override {
    ModelFiles files = Gemma::files(options);
    settings().global.add_older_keys(files.config);
    // Transformers' default attention leaves the soft cap out. Version 4 reads the key only with its underscore.
    if (settings().attention_cap > 0) files.config.set("_attn_implementation", "eager");
    return files;
  }
};

class Gemma3 final : public Gemma {
 public:
  using Gemma::Gemma;

  // A checkpoint with a vision tower has the text model under one of three prefixes.
  std::vector<std::string> stored_names(const std::string& parameter) const override {
    std::vector<std::string> names;
    for (const std::string& name : Gemma::stored_names(parameter))
      names.insert(names.end(), {name, "language_model." + name});
    if (parameter.starts_with(kBody)) names.push_back(beside_a_tower(parameter));
    return names;
  }

  std::string name_in_base(const std::string& parameter) const override {
    return config().has(kVisionKey) && parameter.starts_with(kBody) ? beside_a_tower(parameter) : parameter;
  }

  ModelFiles files(const ModelOptions& options) const override {
    ModelFiles files = Gemma::files(options);
    settings().global.add_older_keys(files.config);
    files.config.set("rope_local_base_freq", settings().local.theta);
    files.config.erase(kVisionKey);
    return files;
  }

 protected:
  Value head(const Scope& root, Value x, const ModelOptions& options) const override {
    if (options.scored == Scored::tokens)
      refuse(
          "--model: Transformers has no token classifier of Gemma 3 to load the result.\nTag with a model of another "
          "family.");
    return Gemma::head(root, x, options);
  }

 private:
  static constexpr std::string_view kBody = "model.";
  static std::string beside_a_tower(const std::string& parameter) {
    return "model.language_model." + parameter.substr(kBody.size());
  }
};

}  // namespace

std::unique_ptr<Architecture> read_gemma2(const JsonFields& config, const std::optional<Classifier>& own) {
  require_setting(config, "use_bidirectional_attention", "false");
  const DecoderSizes sizes = kGemma2Sizes.read_from(config);
  const RotaryConfig rotary = read_rotary(config, {sizes.head_size, sizes.positions});
  const GemmaSettings settings{.names = {"gemma2", "Gemma2", "model"},
                               .sizes = sizes,
                               .slides = read_gemmas_sliding_layers(config, sizes.layers, 2),
                               .global = rotary,
                               .local = rotary,
                               .attention_cap = read_soft_cap(config, "attn_logit_softcapping", 50),
                               .logit_cap = read_soft_cap(config, "final_logit_softcapping", 30)};
  return std::make_unique<Gemma2>(config, settings, own);
}

std::unique_ptr<Architecture> read_gemma3(const JsonFields& config, const std::optional<Classifier>& own) {
  // Transformers reads these keys and then ignores them.
  require_setting(config, "attn_logit_softcapping", "null");
  require_setting(config, "partial_rotary_factor", "null");
  for (const char* key : {"rope_type", "rope_theta"}) require_setting(config.object("rope_parameters"), key, "null");
  const DecoderSizes sizes = kGemma3Sizes.read_from(config);
  const RotarySizes turned{sizes.head_size, sizes.positions};
  const GemmaSettings settings{
      .names = {.model_type = "gemma3_text", .class_prefix = "Gemma3Text", .body = "model", .base_prefix = "Gemma3"},
      .sizes = sizes,
      .slides = read_gemmas_sliding_layers(config, sizes.layers, read_size(config, "sliding_window_pattern", 6)),
      .global = read_layer_rotary(config, {"full_attention", "rope_theta", 1'000'000, true}, turned),
      .local = read_layer_rotary(config, {"sliding_attention", "rope_local_base_freq", 10'000}, turned),
      .logit_cap = read_soft_cap(config, "final_logit_softcapping", 0),
      .norms_heads = true,
      .is_two_way = config.flag("use_bidirectional_attention", false)};
  // Transformers 4 has no key for scaling these layers' angles, and would read an export wrongly.
  if (!settings.local.scaling.is_null()) refuse_option(config.object("rope_parameters"), "sliding_attention");
  return std::make_unique<Gemma3>(config, settings, own);
}

}  // namespace tightfit
