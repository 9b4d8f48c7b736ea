// DistilBERT: BERT under other names, without token types or a dropout after attention.
#include "models/encoder.h"
#include "models/families.h"

namespace tightfit {
namespace {

constexpr float kEpsilon = 1e-12F;

class DistilBert final : public Encoder {
 public:
  DistilBert(const JsonFields& json, const std::optional<Classifier>& own)
      : Encoder(json,
                {.stock = {"distilbert", "DistilBert", "distilbert"},
                 .words = "embeddings.word_embeddings",
                 .layers = "transformer.layer",
                 .last_matrix = "ffn.lin2",
                 .word_bias = "vocab_projector",
                 .tied_words = "vocab_projector",
                 .dropout_keys = {"dropout", "attention_dropout"},
                 .head_dropout_key = "seq_classif_dropout"},
                {.layers = 6}, own, {"dim", "hidden_dim", "n_layers", "n_heads"}),
        activation_(read_activation(json, "activation", "gelu")),
        dropout_(read_dropout(json, "dropout", 0.1)),
        attention_dropout_(read_dropout(json, "attention_dropout", 0.1)),
        head_dropout_(read_dropout(json, "seq_classif_dropout", 0.2)) {
    require_setting(json, "sinusoidal_pos_embds", "false");
  }

 protected:
  Value embeddings(const Scope& body, Value words, const ModelOptions& options) const override {
    const Scope s = body / "embeddings";
    const Value x = layer_norm(s / "LayerNorm", words + position_embedding(s / "position_embeddings"), kEpsilon);
    return cast(dropout(s, x, rate_of(options.dropout.body, dropout_)), options.compute);
  }

  Value block(const Block& block, Value tokens, const ModelOptions& options) const override {
    const Scope& s = block.own;
    Value x = block.picked(tokens);
    const Value q = linear(s / "attention.q_lin", x, width());
    const Value k = linear(s / "attention.k_lin", tokens, width());
    const Value v = linear(s / "attention.v_lin", tokens, width());
    const Value a =
        attention(s, q, k, v, {.heads = sizes().heads, .dropout = rate_of(options.dropout.body, attention_dropout_)});
    x = layer_norm(s / "sa_layer_norm", x + linear(s / "attention.out_lin", a, width()), kEpsilon);

    Value f = activate(linear(s / "ffn.lin1", x, sizes().intermediate), activation_);
    f = dropout(s, linear(s / "ffn.lin2", f, width()), rate_of(options.dropout.body, dropout_));
    return layer_norm(s / "output_layer_norm", x + f, kEpsilon);
  }

  Value word_head(const Scope& root, Value x) const override {
    return layer_norm(root / "vocab_layer_norm", activate(linear(root / "vocab_transform", x, width()), activation_),
                      kEpsilon);
  }

  HeadLayers token_head(const DropoutRates& rates) const override {
    return {.output = "classifier", .dropout = rate_of(rates.head, dropout_)};
  }

  StockClassifier stock_classifier(const DropoutRates& rates) const override {
    return {Pooling::first,
            {.dense = "pre_classifier",
             .output = "classifier",
             .dropout = rate_of(rates.head, head_dropout_),
             .activation = Activation::relu}};
  }

 private:
  Activation activation_;
  float dropout_, attention_dropout_, head_dropout_;
};

}  // namespace

std::unique_ptr<Architecture> read_distilbert(const JsonFields& config, const std::optional<Classifier>& own) {
  return std::make_unique<DistilBert>(config, own);
}

}  // namespace tightfit
