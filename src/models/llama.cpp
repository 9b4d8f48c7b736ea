// Llama, Mistral, Qwen2 and Qwen3: one pre-norm decoder, which they give different biases, windows and defaults.
#include <algorithm>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "models/config_checks.h"
#include "models/families.h"
#include "models/head_export.h"
#include "models/layers.h"
#include "models/rotary_config.h"

namespace tightfit {
namespace {

enum class DecoderKind : uint8_t { llama, mistral, qwen2, qwen3 };

// With the sizes that Transformers takes where a config has none. 0 is worked out from the others.
struct Variant {
  DecoderKind kind;
  StockNames names;
  int64_t vocabulary, intermediate, positions, key_heads, head_size;
};

constexpr std::string_view kWords = "model.embed_tokens.weight";

// Unlike a key that is absent, one that is null does not take the default.
bool is_null(const JsonFields& json, std::string_view key) {
  const auto& entries = *json.json().get_if<Json::Object>();
  return !json.has(key) && std::ranges::any_of(entries, [&](const auto& entry) { return entry.first == key; });
}

// Each layer's window, or 0.
std::vector<int64_t> read_windows(const JsonFields& json, DecoderKind kind, int64_t layers) {
  // Transformers reads a Mistral with these as another family.
  if (kind == DecoderKind::mistral) require_setting(json, "layer_types", "null");
  const bool slides =
      kind == DecoderKind::mistral || (kind != DecoderKind::llama && json.flag("use_sliding_window", false));
  const int64_t window = slides && !is_null(json, "sliding_window") ? read_size(json, "sliding_window", 4096) : 0;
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

struct LlamaConfig {
  LlamaConfig(const JsonFields& json, const Variant& variant)
      : vocabulary(read_size(json, "vocab_size", variant.vocabulary)),
        hidden(read_size(json, "hidden_size", 4096)),
        intermediate(read_size(json, "intermediate_size", variant.intermediate)),
        layers(read_size(json, "num_hidden_layers", 32, 1024)),
        heads(read_size(json, "num_attention_heads", 32, 1024)),
        key_heads(
            read_size(json, "num_key_value_heads",
                      variant.key_heads == 0 || is_null(json, "num_key_value_heads") ? heads : variant.key_heads)),
        head_size(read_size(json, "head_dim", variant.head_size > 0 ? variant.head_size : hidden / heads, 4096)),
        positions(read_size(json, "max_position_embeddings", variant.positions)),
        activation(read_activation(json, "hidden_act", "silu")),
        norm_epsilon(read_positive(json, "rms_norm_eps", 1e-6)),
        init_deviation(read_positive(json, "initializer_range", 0.02)),
        attention_dropout(read_dropout(json, "attention_dropout", 0)),
        token_dropout(read_dropout(json, "classifier_dropout", read_dropout(json, "hidden_dropout", 0.1))),
        token_bias(bias_if(json.flag("token_classification_bias", true))),
        output_bias(bias_if((variant.kind == DecoderKind::llama || variant.kind == DecoderKind::qwen3) &&
                            json.flag("attention_bias", false))),
        input_bias(variant.kind == DecoderKind::qwen2 ? Bias::added : output_bias),
        mlp_bias(bias_if(variant.kind == DecoderKind::llama && json.flag("mlp_bias", false))),
        norms_heads(variant.kind == DecoderKind::qwen3),
        ties_words(json.flag("tie_word_embeddings", false)),
        windows(read_windows(json, variant.kind, layers)),
        rotary(read_rotary(json, head_size)) {
    require_setting(json, "is_causal", "true");
    require_setting(json, "use_bidirectional_attention", "false");
    if (heads % key_heads != 0 || head_size % 2 != 0) {
      refuse("{}: {} attention heads of size {} cannot share {} heads of keys and turn in pairs.\nCorrect the file.",
             json.place(), heads, head_size, key_heads);
    }
    if (!json.has("pad_token_id")) return;
    const int64_t pad_id = json.integer("pad_token_id", 0);
    if (pad_id < -vocabulary || pad_id >= vocabulary) refuse_pad(json, pad_id);
    // Early Llama configs have -1, which PyTorch counts from the end.
    pad = static_cast<int32_t>((pad_id + vocabulary) % vocabulary);
  }

  int64_t vocabulary, hidden, intermediate, layers, heads, key_heads, head_size, positions;
  Activation activation;
  float norm_epsilon, init_deviation, attention_dropout, token_dropout;
  Bias token_bias, output_bias, input_bias, mlp_bias;
  bool norms_heads, ties_words;
  std::vector<int64_t> windows;
  RotaryConfig rotary;
  int32_t pad = -1;
};

struct BlockOptions {
  int64_t window;
  bool pooled;  // it gives a line for each row's last token alone
  DType compute;
  float attention_dropout;
};

Value llama_attention(const Scope& s, const LlamaConfig& c, Value tokens, const BlockOptions& block) {
  const auto asking = [&](Value x) { return block.pooled ? pooled_token(s, x) : x; };
  Value q = linear(s / "q_proj", asking(tokens), c.heads * c.head_size, c.input_bias);
  Value k = linear(s / "k_proj", tokens, c.key_heads * c.head_size, c.input_bias);
  const Value v = linear(s / "v_proj", tokens, c.key_heads * c.head_size, c.input_bias);
  if (c.norms_heads) {
    q = rms_norm(s / "q_norm", q, c.head_size, c.norm_epsilon);
    k = rms_norm(s / "k_norm", k, c.head_size, c.norm_epsilon);
  }
  const Value angles = rotary_angles(s, c.rotary.frequencies);
  q = rotate(q, asking(angles));
  k = rotate(k, angles);
  const Value a = attention(
      s, q, k, v, {.heads = c.heads, .dropout = block.attention_dropout, .causal = true, .window = block.window});
  return linear(s / "o_proj", a, c.hidden, c.output_bias);
}

// The residual stays f32, since a few of its features grow to tens of thousands.
Value llama_block(const Scope& s, const LlamaConfig& c, Value x, const BlockOptions& block) {
  Value h = cast(rms_norm(s / "input_layernorm", x, c.hidden, c.norm_epsilon), block.compute);
  h = llama_attention(s / "self_attn", c, h, block);
  if (block.pooled) x = pooled_token(s, x);
  x = x + cast(h, DType::f32);

  h = cast(rms_norm(s / "post_attention_layernorm", x, c.hidden, c.norm_epsilon), block.compute);
  const Value gates = linear(s / "mlp.gate_proj", h, c.intermediate, c.mlp_bias);
  h = gate(gates, linear(s / "mlp.up_proj", h, c.intermediate, c.mlp_bias), c.activation);
  return x + cast(linear(s / "mlp.down_proj", h, c.hidden, c.mlp_bias), DType::f32);
}

// Transformers has no dropout here, and no key for it.
StockClassifier llama_classifier(const DropoutRates& rates = {}) {
  return {Pooling::last,
          {.output = "score", .dropout = static_cast<float>(rates.head.value_or(0)), .output_bias = Bias::none}};
}

Value llama_head(const Scope& s, const LlamaConfig& c, Value x, const ModelOptions& options) {
  x = rms_norm(s / "model.norm", x, c.hidden, c.norm_epsilon);
  if (options.scored != Scored::tokens) return classify(s, x, llama_classifier(options.dropout), options);
  const auto rate = static_cast<float>(options.dropout.head.value_or(c.token_dropout));
  return apply_head(s, x, {.output = "score", .dropout = rate, .output_bias = c.token_bias}, options.outputs);
}

class Llama final : public Architecture {
 public:
  Llama(const JsonFields& json, const Variant& variant, const std::optional<Classifier>& own)
      : json_(json.json()),
        names_(variant.names),
        c_(json, variant),
        classifier_(own.value_or(Classifier{Pooling::last})) {}

  int64_t vocabulary_size() const override { return c_.vocabulary; }
  int64_t token_types() const override { return 1; }
  int64_t width() const override { return c_.hidden; }
  int64_t layers() const override { return c_.layers; }
  int64_t length_limit() const override {
    return static_cast<int64_t>(
        std::min<double>(static_cast<double>(c_.positions) * c_.rotary.stretch, op::kDropoutHeadStride));
  }
  bool is_pre_norm() const override { return true; }
  Pooling token_pooling() const override { return Pooling::last; }
  Classifier classifier() const override { return classifier_; }
  int64_t parameters_outside_embeddings() const override {
    return c_.layers * c_.hidden * (2 * (c_.heads + c_.key_heads) * c_.head_size + 3 * c_.intermediate);
  }

  void require_masked_lm() const override {
    refuse(
        "--model: a {} model is a decoder, whose tokens cannot see past a mask.\nPre-train an encoder, such as BERT or "
        "RoBERTa.",
        names_.model_type);
  }

  Model build(const ModelOptions& options) const override {
    ModelBuilder builder(options.training, options.lora);
    Wire x = builder.stage([&](const Scope& s) {
      return word_embedding(s / "model.embed_tokens", {c_.vocabulary, c_.hidden, c_.pad}, options.vocabulary,
                            options.has_outside_words);
    });
    for (int64_t layer = 0; layer < c_.layers; ++layer) {
      const BlockOptions block{c_.windows[layer], layer + 1 == c_.layers && options.reads_one_token(), options.compute,
                               static_cast<float>(options.dropout.body.value_or(c_.attention_dropout))};
      x = builder.stage([&](const Scope& s) {
        return llama_block(s / "model.layers" / std::to_string(layer), c_, s.read(x), block);
      });
    }
    x = builder.stage([&](const Scope& s) { return llama_head(s, c_, s.read(x), options); });

    const ParameterId words = builder.find(kWords);
    Model model = std::move(builder).finish(x);
    model.word_table = words;
    model.init_deviation = c_.init_deviation;
    return model;
  }

  void positions(std::span<const int32_t> /*ids*/, std::span<int32_t> out) const override {
    std::iota(out.begin(), out.end(), 0);
  }

  std::vector<std::string> stored_names(const std::string& parameter) const override {
    constexpr std::string_view kBody = "model.";
    std::vector<std::string> names = names_under_any_pooling(parameter, llama_classifier());
    if (parameter.starts_with(kBody)) names.push_back(parameter.substr(kBody.size()));
    if (parameter == kWords && c_.ties_words) names.emplace_back("lm_head.weight");
    return names;
  }

  std::string word_table_name() const override { return std::string(kWords); }

  std::string parameter_past_the_end() const override {
    return fmt::format("model.layers.{}.mlp.down_proj.weight", c_.layers);
  }

  ModelFiles files(const ModelOptions& options) const override {
    Json config = json_;
    // Transformers 4 ignores "rope_parameters", and would take its default angles.
    config.set("rope_theta", c_.rotary.theta);
    config.set("rope_scaling", c_.rotary.scaling);
    if (options.dropout.body) config.set("attention_dropout", *options.dropout.body);
    if (options.scored == Scored::tokens) return stock_files(std::move(config), names_, "TokenClassification");
    return classifier_files(std::move(config), names_, llama_classifier(options.dropout), options);
  }

 private:
  Json json_;
  StockNames names_;
  LlamaConfig c_;
  Classifier classifier_;
};

}  // namespace

std::unique_ptr<Architecture> read_llama(const JsonFields& config, const std::optional<Classifier>& own) {
  constexpr Variant kVariant{DecoderKind::llama, {"llama", "Llama", "model"}, 32'000, 11'008, 2048, 0, 0};
  return std::make_unique<Llama>(config, kVariant, own);
}

std::unique_ptr<Architecture> read_mistral(const JsonFields& config, const std::optional<Classifier>& own) {
  constexpr Variant kVariant{DecoderKind::mistral, {"mistral", "Mistral", "model"}, 32'000, 14'336, 131'072, 8, 0};
  return std::make_unique<Llama>(config, kVariant, own);
}

std::unique_ptr<Architecture> read_qwen2(const JsonFields& config, const std::optional<Classifier>& own) {
  constexpr Variant kVariant{DecoderKind::qwen2, {"qwen2", "Qwen2", "model"}, 151'936, 22'016, 32'768, 32, 0};
  return std::make_unique<Llama>(config, kVariant, own);
}

std::unique_ptr<Architecture> read_qwen3(const JsonFields& config, const std::optional<Classifier>& own) {
  constexpr Variant kVariant{DecoderKind::qwen3, {"qwen3", "Qwen3", "model"}, 151'936, 22'016, 32'768, 32, 128};
  return std::make_unique<Llama>(config, kVariant, own);
}

}  // namespace tightfit
