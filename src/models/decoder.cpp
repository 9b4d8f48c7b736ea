#include "models/decoder.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/error.h"

namespace tightfit {
namespace {

constexpr const char* kLanguageHead = "lm_head.weight";

// Transformers has no dropout here, and no key for it.
StockClassifier last_token_classifier(const DropoutRates& rates = {}) {
  return {Pooling::last,
          {.output = "score", .dropout = static_cast<float>(rates.head.value_or(0)), .output_bias = Bias::none}};
}

}  // namespace

DecoderSizes DecoderSizes::read_from(const JsonFields& config) const {
  DecoderSizes read = {read_size(config, "vocab_size", vocabulary), read_size(config, "hidden_size", hidden),
                       read_size(config, "intermediate_size", intermediate),
                       read_size(config, "num_hidden_layers", layers, 1024),
                       read_size(config, "num_attention_heads", heads, 1024)};
  const bool has_all_keys = key_heads == 0 || is_set_to_null(config, "num_key_value_heads");
  read.key_heads = read_size(config, "num_key_value_heads", has_all_keys ? read.heads : key_heads);
  read.head_size = read_size(config, "head_dim", head_size > 0 ? head_size : read.hidden / read.heads, 4096);
  read.positions = read_size(config, "max_position_embeddings", positions);
  read.ties_words = config.flag("tie_word_embeddings", ties_words);
  if (read.heads % read.key_heads != 0 || read.head_size % 2 != 0) {
    refuse(
        "{}: {} attention heads of size {} do not suit {} key-value heads with rotary embeddings, which need an even "
        "size and a whole number of heads for each key-value head.\nCorrect the file.",
        config.place(), read.heads, read.head_size, read.key_heads);
  }

  if (!config.has("pad_token_id") && (pad < 0 || is_set_to_null(config, "pad_token_id"))) return read;
  const int64_t pad_id = config.integer("pad_token_id", pad);
  if (pad_id < -read.vocabulary || pad_id >= read.vocabulary) refuse_pad(config, pad_id);
  // Early Llama configs have -1, which PyTorch counts from the end.
  read.pad = static_cast<int32_t>((pad_id + read.vocabulary) % read.vocabulary);
  return read;
}

Decoder::Decoder(const JsonFields& config, DecoderNames names, const DecoderSizes& sizes,
                 const std::optional<Classifier>& own)
    : Stack(config, {names.stock, names.words, names.layers, names.last_matrix}),
      names_(std::move(names)),
      sizes_(sizes),
      classifier_(own.value_or(Classifier{Pooling::last})),
      token_dropout_(read_dropout(config, "classifier_dropout", read_dropout(config, "hidden_dropout", 0.1))),
      token_bias_(bias_if(config.flag("token_classification_bias", true))) {
  require_setting(config, "is_causal", "true");
}

int64_t Decoder::length_limit_with(double stretch) const {
  return static_cast<int64_t>(
      std::min<double>(static_cast<double>(sizes_.positions) * stretch, op::kDropoutHeadStride));
}

int64_t Decoder::parameters_outside_embeddings() const {
  return sizes_.layers * sizes_.hidden * (2 * (sizes_.query_width() + sizes_.key_width()) + 3 * sizes_.intermediate);
}

void Decoder::require_masked_lm() const {
  refuse(
      "--model: a {} model is a decoder, whose tokens cannot see the text after a masked one.\nPre-train an encoder, "
      "such as BERT or "
      "RoBERTa.",
      names_.stock.model_type);
}

std::optional<LanguageHead> Decoder::language_head() const {
  return LanguageHead{stored_names(sizes_.ties_words ? word_table_name() : kLanguageHead)};
}

Value Decoder::head(const Scope& root, Value x, const ModelOptions& options) const {
  x = final_norm(root / names_.stock.body, x);
  if (options.scored != Scored::tokens) return classify(root, x, last_token_classifier(options.dropout), options);
  const HeadLayers layers{.output = std::string(names_.token_output),
                          .dropout = rate_of(options.dropout.head, token_dropout_),
                          .output_bias = token_bias_};
  return apply_head(root, x, layers, options.outputs);
}

Decoder::Projections Decoder::project(const Scope& s, Value asking, Value tokens, Bias bias) const {
  return {linear(s / "q_proj", asking, sizes_.query_width(), bias),
          linear(s / "k_proj", tokens, sizes_.key_width(), bias),
          linear(s / "v_proj", tokens, sizes_.key_width(), bias)};
}

Value Decoder::rotary_attention(const Scope& s, Projections x, const RotaryConfig& rotary,
                                const op::Attention& options) {
  Value angles = rotary_angles(s, rotary.frequencies, rotary.amplitude);
  if (!rotary.long_frequencies.empty()) {
    const Value change = rotary_angles(s, rotary.long_frequencies, rotary.amplitude) + emit(op::Scale{-1}, {angles});
    angles = angles + emit(op::ScaleLines{}, {change, s.read(Port::word_factors, Type::per_token(DType::f32, 1))});
  }
  x.q = rotate(x.q, x.q.type().extent == Extent::rows ? pooled_token(s, angles) : angles, rotary.unturned);
  x.k = rotate(x.k, angles, rotary.unturned);
  return attention(s, x.q, x.k, x.v, options);
}

Value Decoder::gated_mlp(const Scope& s, Value x, Activation activation, Bias bias) const {
  const Value gates = linear(s / "gate_proj", x, sizes_.intermediate, bias);
  x = gate(gates, linear(s / "up_proj", x, sizes_.intermediate, bias), activation);
  return linear(s / "down_proj", x, sizes_.hidden, bias);
}

void Decoder::positions(std::span<const int32_t> /*ids*/, std::span<int32_t> out) const {
  std::iota(out.begin(), out.end(), 0);
}

std::vector<std::string> Decoder::stored_names(const std::string& parameter) const {
  const std::string body = fmt::format("{}.", names_.stock.body);
  std::vector<std::string> names = names_under_any_pooling(parameter, last_token_classifier());
  if (parameter.starts_with(body)) names.push_back(parameter.substr(body.size()));
  if (parameter == word_table_name() && sizes_.ties_words) names.emplace_back(kLanguageHead);
  return names;
}

ModelFiles Decoder::files(const ModelOptions& options) const {
  Json config = Stack::config().json();
  add_older_keys(config);
  for (const char* key : names_.dropout_keys) {
    if (options.dropout.body) config.set(key, *options.dropout.body);
  }
  if (options.scored == Scored::tokens) return stock_files(std::move(config), names_.stock, "TokenClassification");
  return classifier_files(std::move(config), names_.stock, last_token_classifier(options.dropout), options);
}

}  // namespace tightfit
