// BERT, RoBERTa and XLM-R: one post-norm encoder, with two ways to count positions and two sets of names.
#include <algorithm>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "models/config_checks.h"
#include "models/families.h"
#include "models/head_export.h"
#include "models/layers.h"

namespace tightfit {
namespace {

constexpr std::string_view kNoPooler = ", add_pooling_layer=False";

struct Variant {
  StockNames names;
  bool roberta_style;  // positions count on from the pad id, and the head has both its layers
  int64_t default_vocabulary;
};

struct BertConfig {
  BertConfig(const JsonFields& json, const Variant& variant)
      : vocabulary(read_size(json, "vocab_size", variant.default_vocabulary)),
        hidden(read_size(json, "hidden_size", 768)),
        intermediate(read_size(json, "intermediate_size", 3072)),
        layers(read_size(json, "num_hidden_layers", 12, 1024)),
        heads(read_size(json, "num_attention_heads", 12, 1024)),
        positions(read_size(json, "max_position_embeddings", 512, op::kDropoutHeadStride)),
        token_types(read_size(json, "type_vocab_size", 2)),
        activation(read_activation(json, "hidden_act", "gelu")),
        norm_epsilon(read_positive(json, "layer_norm_eps", 1e-12)),
        init_deviation(read_positive(json, "initializer_range", 0.02)),
        hidden_dropout(read_dropout(json, "hidden_dropout_prob", 0.1)),
        attention_dropout(read_dropout(json, "attention_probs_dropout_prob", 0.1)),
        head_dropout(read_dropout(json, "classifier_dropout", hidden_dropout)) {
    require_setting(json, "position_embedding_type", R"("absolute")");
    require_setting(json, "is_decoder", "false");
    require_setting(json, "add_cross_attention", "false");
    require_setting(json, "pruned_heads", "{}");
    if (hidden % heads != 0) {
      refuse("{}: {} attention heads do not divide a hidden size of {}.\nCorrect the file.", json.place(), heads,
             hidden);
    }
    const int64_t pad_id = json.integer("pad_token_id", variant.roberta_style ? 1 : 0);
    if (pad_id < 0 || pad_id >= vocabulary || (variant.roberta_style && pad_id + 1 >= positions)) {
      refuse("{}: \"pad_token_id\" {} lies outside the model's tables.\nCorrect the file.", json.place(), pad_id);
    }
    pad = static_cast<int32_t>(pad_id);
    pad_position = variant.roberta_style ? pad : -1;
  }

  BertConfig with(const DropoutRates& rates) const {
    BertConfig changed = *this;
    if (rates.body) changed.hidden_dropout = changed.attention_dropout = static_cast<float>(*rates.body);
    if (rates.head) changed.head_dropout = static_cast<float>(*rates.head);
    return changed;
  }

  int64_t vocabulary, hidden, intermediate, layers, heads, positions, token_types;
  Activation activation;
  float norm_epsilon, init_deviation, hidden_dropout, attention_dropout, head_dropout;
  int32_t pad = 0;
  int32_t pad_position = -1;  // the one before the first token's
};

Value bert_embeddings(const Scope& s, const BertConfig& c, const ModelOptions& options) {
  Value x = word_embedding(s / "word_embeddings", {c.vocabulary, c.hidden, c.pad}, options.vocabulary);
  x = x + embedding(s / "token_type_embeddings", Port::token_types, {c.token_types, c.hidden});
  x = x + embedding(s / "position_embeddings", Port::positions, {c.positions, c.hidden, c.pad_position});
  return cast(dropout(s, layer_norm(s / "LayerNorm", x, c.norm_epsilon), c.hidden_dropout), options.compute);
}

// Gives a line for each line of `x`, which is all of `tokens` or only the pooled ones.
Value bert_block(const Scope& s, const BertConfig& c, Value x, Value tokens) {
  const Value q = linear(s / "attention.self.query", x, c.hidden);
  const Value k = linear(s / "attention.self.key", tokens, c.hidden);
  const Value v = linear(s / "attention.self.value", tokens, c.hidden);
  Value a = attention(s, q, k, v, {.heads = c.heads, .dropout = c.attention_dropout});
  a = dropout(s, linear(s / "attention.output.dense", a, c.hidden), c.hidden_dropout);
  x = layer_norm(s / "attention.output.LayerNorm", x + a, c.norm_epsilon);

  Value f = activate(linear(s / "intermediate.dense", x, c.intermediate), c.activation);
  f = dropout(s, linear(s / "output.dense", f, c.hidden), c.hidden_dropout);
  return layer_norm(s / "output.LayerNorm", x + f, c.norm_epsilon);
}

// Transformers' names for the parts of a masked-LM head.
struct WordHeadNames {
  std::string_view root, dense, norm;
};
constexpr WordHeadNames kBertWordHead = {"cls.predictions", "transform.dense", "transform.LayerNorm"};
constexpr WordHeadNames kRobertaWordHead = {"lm_head", "dense", "layer_norm"};

Value bert_word_head(const Scope& s, const BertConfig& c, const Variant& variant, Value x,
                     const ModelOptions& options) {
  const WordHeadNames& names = variant.roberta_style ? kRobertaWordHead : kBertWordHead;
  const Scope head = s.from(Origin::head) / names.root;
  x = cast(masked_tokens(s, x, options.mask_rate.value_or(0)), DType::f32);
  x = activate(linear(head / names.dense, x, c.hidden), variant.roberta_style ? Activation::gelu : c.activation);
  x = cast(layer_norm(head / names.norm, x, c.norm_epsilon), options.compute);
  return word_scores(head.from(Origin::output), x, s / variant.names.body / "embeddings.word_embeddings",
                     {c.vocabulary, c.hidden, c.pad});
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  const size_t at = text.find(from);
  return at == std::string::npos ? text : text.replace(at, from.size(), to);
}

class Bert final : public Architecture {
 public:
  Bert(const JsonFields& json, const Variant& variant, const std::optional<Classifier>& own)
      : json_(json), variant_(variant), c_(json, variant), classifier_(own.value_or(Classifier{Pooling::first})) {}

  int64_t vocabulary_size() const override { return c_.vocabulary; }
  int64_t token_types() const override { return c_.token_types; }
  int64_t width() const override { return c_.hidden; }
  int64_t layers() const override { return c_.layers; }
  int64_t length_limit() const override { return c_.positions - c_.pad_position - 1; }
  Pooling token_pooling() const override { return Pooling::first; }
  Classifier classifier() const override { return classifier_; }
  int64_t parameters_outside_embeddings() const override {
    return c_.layers * (c_.hidden * (4 * c_.hidden + 2 * c_.intermediate + 9) + c_.intermediate);
  }

  void require_masked_lm() const override { require_setting(json_, "tie_word_embeddings", "true"); }

  Model build(const ModelOptions& options) const override {
    const std::string_view body = variant_.names.body;
    const BertConfig c = c_.with(options.dropout);
    ModelBuilder builder(options.training, options.lora);
    Wire x = builder.stage([&](const Scope& s) { return bert_embeddings(s / body / "embeddings", c, options); });
    for (int64_t layer = 0; layer < c_.layers; ++layer) {
      const bool pooled = layer + 1 == c_.layers && !options.mask_rate && picks_a_token(options.pooling);
      x = builder.stage([&](const Scope& s) {
        const Value tokens = s.read(x);
        return bert_block(s / body / "encoder.layer" / std::to_string(layer), c,
                          pooled ? pooled_token(s, tokens) : tokens, tokens);
      });
    }
    x = builder.stage([&](const Scope& s) {
      return options.mask_rate ? bert_word_head(s, c, variant_, s.read(x), options)
                               : classify(s, s.read(x), stock(c), options);
    });

    const ParameterId words = builder.find(fmt::format("{}.embeddings.word_embeddings.weight", body));
    Model model = std::move(builder).finish(x);
    model.word_table = words;
    model.init_deviation = c_.init_deviation;
    return model;
  }

  void positions(std::span<const int32_t> ids, std::span<int32_t> out) const override {
    int32_t position = c_.pad_position;
    for (size_t i = 0; i < ids.size(); ++i) {
      out[i] = variant_.roberta_style && ids[i] == c_.pad ? c_.pad_position : ++position;
    }
  }

  std::vector<std::string> stored_names(const std::string& parameter) const override {
    const std::string body = fmt::format("{}.", variant_.names.body);
    std::vector<std::string> names;
    for (const std::string& name : names_under_any_pooling(parameter, stock(c_))) {
      // Checkpoints from TensorFlow's time call a norm's weight and bias gamma and beta.
      const std::string old = replaced(replaced(name, "Norm.weight", "Norm.gamma"), "Norm.bias", "Norm.beta");
      names.insert(names.end(), {name, old, replaced(name, body, ""), replaced(old, body, "")});
    }
    // Of two tied tensors, a checkpoint may hold either.
    const std::string_view head = (variant_.roberta_style ? kRobertaWordHead : kBertWordHead).root;
    if (parameter == fmt::format("{}.bias", head)) names.push_back(fmt::format("{}.decoder.bias", head));
    if (parameter.ends_with("word_embeddings.weight") && json_.flag("tie_word_embeddings", true))
      names.push_back(fmt::format("{}.decoder.weight", head));
    return names;
  }

  std::string parameter_past_the_end() const override {
    return fmt::format("{}.encoder.layer.{}.output.dense.weight", variant_.names.body, c_.layers);
  }

  ModelFiles files(const ModelOptions& options) const override {
    Json config = json_.json();
    if (options.dropout.body) {
      for (const char* key : {"hidden_dropout_prob", "attention_probs_dropout_prob"})
        config.set(key, *options.dropout.body);
    }
    if (options.mask_rate) return stock_files(std::move(config), variant_.names, "MaskedLM");
    if (options.dropout.head) config.set("classifier_dropout", *options.dropout.head);
    return classifier_files(std::move(config), variant_.names, stock(c_.with(options.dropout)), options);
  }

 private:
  StockClassifier stock(const BertConfig& c) const {
    if (!variant_.roberta_style) return {Pooling::first, {"bert.pooler.dense", "classifier", 0, c.head_dropout}};
    return {Pooling::first, {"classifier.dense", "classifier.out_proj", c.head_dropout, c.head_dropout}};
  }

  JsonFields json_;
  Variant variant_;
  BertConfig c_;
  Classifier classifier_;
};

}  // namespace

std::unique_ptr<Architecture> read_bert(const JsonFields& config, const std::optional<Classifier>& own) {
  return std::make_unique<Bert>(config, Variant{{"bert", "Bert", "bert", kNoPooler}, false, 30522}, own);
}

std::unique_ptr<Architecture> read_roberta(const JsonFields& config, const std::optional<Classifier>& own) {
  return std::make_unique<Bert>(config, Variant{{"roberta", "Roberta", "roberta", kNoPooler}, true, 50265}, own);
}

std::unique_ptr<Architecture> read_xlm_roberta(const JsonFields& config, const std::optional<Classifier>& own) {
  return std::make_unique<Bert>(config, Variant{{"xlm-roberta", "XLMRoberta", "roberta", kNoPooler}, true, 30522}, own);
}

}  // namespace tightfit
