// BERT, ELECTRA and the RoBERTas: one post-norm encoder, with two ways to count positions and three sets of heads.
#include "models/encoder.h"
#include "models/families.h"

namespace tightfit {
namespace {

constexpr std::string_view kNoPooler = ", add_pooling_layer=False";

enum class Kind : uint8_t { bert, roberta, electra };

// Of the masked-LM head.
struct WordHeadNames {
  std::string_view dense, norm, bias, tied_words;
};

WordHeadNames word_head_names(Kind kind) {
  if (kind == Kind::roberta) return {"lm_head.dense", "lm_head.layer_norm", "lm_head", "lm_head.decoder"};
  if (kind == Kind::electra)
    return {"generator_predictions.dense", "generator_predictions.LayerNorm", "generator_lm_head", "generator_lm_head"};
  return {"cls.predictions.transform.dense", "cls.predictions.transform.LayerNorm", "cls.predictions",
          "cls.predictions.decoder"};
}

class Bert final : public Encoder {
 public:
  Bert(const JsonFields& json, Kind kind, const StockNames& names, const EncoderSizes& defaults,
       const std::optional<Classifier>& own)
      : Encoder(json,
                {names,
                 "embeddings.word_embeddings",
                 "encoder.layer",
                 "output.dense",
                 word_head_names(kind).bias,
                 word_head_names(kind).tied_words,
                 {"hidden_dropout_prob", "attention_probs_dropout_prob"},
                 "classifier_dropout"},
                defaults, own),
        kind_(kind),
        word_width_(kind == Kind::electra ? read_size(json, "embedding_size", 128) : width()),
        token_types_(read_size(json, "type_vocab_size", 2)),
        activation_(read_activation(json, "hidden_act", "gelu")),
        epsilon_(read_positive(json, "layer_norm_eps", 1e-12)),
        hidden_dropout_(read_dropout(json, "hidden_dropout_prob", 0.1)),
        attention_dropout_(read_dropout(json, "attention_probs_dropout_prob", 0.1)),
        head_dropout_(read_dropout(json, "classifier_dropout", hidden_dropout_)) {
    require_setting(json, "position_embedding_type", R"("absolute")");
    if (kind == Kind::roberta) count_positions_from_the_pad();
  }

  int64_t token_types() const override { return token_types_; }

 protected:
  int64_t word_width() const override { return word_width_; }

  Value embeddings(const Scope& body, Value words, const ModelOptions& options) const override {
    const Scope s = body / "embeddings";
    Value x = words + embedding(s / "token_type_embeddings", Port::token_types, {token_types_, word_width_});
    x = x + position_embedding(s / "position_embeddings");
    x = cast(dropout(s, layer_norm(s / "LayerNorm", x, epsilon_), rate_of(options.dropout.body, hidden_dropout_)),
             options.compute);
    return word_width_ == width() ? x : linear_without_adapter(body / "embeddings_project", x, width());
  }

  Value block(const Block& block, Value tokens, const ModelOptions& options) const override {
    const Scope& s = block.own;
    const float rate = rate_of(options.dropout.body, hidden_dropout_);
    Value x = block.picked(tokens);
    const Value q = linear(s / "attention.self.query", x, width());
    const Value k = linear(s / "attention.self.key", tokens, width());
    const Value v = linear(s / "attention.self.value", tokens, width());
    Value a =
        attention(s, q, k, v, {.heads = sizes().heads, .dropout = rate_of(options.dropout.body, attention_dropout_)});
    a = dropout(s, linear(s / "attention.output.dense", a, width()), rate);
    x = layer_norm(s / "attention.output.LayerNorm", x + a, epsilon_);

    return post_norm_feed_forward(s, x, activation_, rate, epsilon_);
  }

  Value word_head(const Scope& root, Value x) const override {
    const WordHeadNames names = word_head_names(kind_);
    x = activate(linear(root / names.dense, x, word_width_), kind_ == Kind::bert ? activation_ : Activation::gelu);
    return layer_norm(root / names.norm, x, epsilon_);
  }

  HeadLayers token_head(const DropoutRates& rates) const override {
    return {.output = "classifier", .dropout = rate_of(rates.head, head_dropout_)};
  }

  std::optional<StockClassifier> choice_classifier(const DropoutRates& rates) const override {
    if (kind_ == Kind::bert) return stock_classifier(rates);
    if (kind_ == Kind::roberta)
      return {{Pooling::first, {"roberta.pooler.dense", "classifier", 0, rate_of(rates.head, hidden_dropout_)}}};
    require_setting(config(), "summary_type", R"("first")");
    require_setting(config(), "summary_use_proj", "true");
    require_setting(config(), "summary_activation", R"("gelu")");
    return {{Pooling::first,
             {.dense = "sequence_summary.summary",
              .output = "classifier",
              .dropout = rate_of(rates.head, read_dropout(config(), "summary_last_dropout", 0.1)),
              .activation = Activation::gelu}}};
  }

  StockClassifier stock_classifier(const DropoutRates& rates) const override {
    const float rate = rate_of(rates.head, head_dropout_);
    if (kind_ == Kind::bert) return {Pooling::first, {"bert.pooler.dense", "classifier", 0, rate}};
    return {Pooling::first,
            {.dense = "classifier.dense",
             .output = "classifier.out_proj",
             .input_dropout = rate,
             .dropout = rate,
             .activation = kind_ == Kind::electra ? Activation::gelu : Activation::tanh}};
  }

 private:
  Kind kind_;
  int64_t word_width_, token_types_;
  Activation activation_;
  float epsilon_, hidden_dropout_, attention_dropout_, head_dropout_;
};

std::unique_ptr<Architecture> read_a_roberta(const JsonFields& config, std::string_view type, std::string_view prefix,
                                             int64_t vocabulary, const std::optional<Classifier>& own) {
  return std::make_unique<Bert>(config, Kind::roberta, StockNames{type, prefix, "roberta", kNoPooler},
                                EncoderSizes{.vocabulary = vocabulary, .pad = 1}, own);
}

}  // namespace

std::unique_ptr<Architecture> read_bert(const JsonFields& config, const std::optional<Classifier>& own) {
  return std::make_unique<Bert>(config, Kind::bert, StockNames{"bert", "Bert", "bert", kNoPooler}, EncoderSizes{}, own);
}

std::unique_ptr<Architecture> read_electra(const JsonFields& config, const std::optional<Classifier>& own) {
  return std::make_unique<Bert>(config, Kind::electra, StockNames{"electra", "Electra", "electra"},
                                EncoderSizes{.hidden = 256, .intermediate = 1024, .heads = 4}, own);
}

std::unique_ptr<Architecture> read_roberta(const JsonFields& config, const std::optional<Classifier>& own) {
  return read_a_roberta(config, "roberta", "Roberta", 50'265, own);
}

std::unique_ptr<Architecture> read_xlm_roberta(const JsonFields& config, const std::optional<Classifier>& own) {
  return read_a_roberta(config, "xlm-roberta", "XLMRoberta", 30'522, own);
}

std::unique_ptr<Architecture> read_camembert(const JsonFields& config, const std::optional<Classifier>& own) {
  return read_a_roberta(config, "camembert", "Camembert", 30'522, own);
}

}  // namespace tightfit
