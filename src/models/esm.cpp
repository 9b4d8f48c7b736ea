// ESM, and so the first Nucleotide Transformers and AgroNT: a pre-norm encoder, with learned or rotary positions.
#include <algorithm>

#include "models/encoder.h"
#include "models/families.h"
#include "models/rotary_config.h"

namespace tightfit {
namespace {

class Esm final : public Encoder {
 public:
  Esm(const JsonFields& json, const std::optional<Classifier>& own)
      : Encoder(json,
                {.stock = {"esm", "Esm", "esm", ", add_pooling_layer=False"},
                 .words = "embeddings.word_embeddings",
                 .layers = "encoder.layer",
                 .last_matrix = "output.dense",
                 .word_bias = "lm_head",
                 .tied_words = "lm_head.decoder",
                 .dropout_keys = {"hidden_dropout_prob", "attention_probs_dropout_prob"}},
                {.vocabulary = 33, .positions = 1026, .pad = 1}, own),
        norms_embeddings_(json.flag("emb_layer_norm_before", false)),
        drops_tokens_(json.flag("token_dropout", false)),
        mask_(json.integer("mask_token_id", -1)),
        epsilon_(read_positive(json, "layer_norm_eps", 1e-12)),
        hidden_dropout_(read_dropout(json, "hidden_dropout_prob", 0.1)),
        attention_dropout_(read_dropout(json, "attention_probs_dropout_prob", 0.1)) {
    require_setting(json, "is_folding_model", "false");
    // The second Nucleotide Transformers have a gated layer, in code of their own.
    require_setting(json, "add_bias_fnn", "true");
    if (json.text("position_embedding_type", "absolute") == "rotary") {
      const Json rotary = Json::Object{{"rope_theta", double{read_positive(json, "rope_theta", 10'000)}}};
      frequencies_ = read_rotary(JsonFields(rotary, json.place()), {even_head_size(), sizes().positions}).frequencies;
    } else {
      require_setting(json, "position_embedding_type", R"("absolute")");
      count_positions_from_the_pad();
    }
  }

  // The Nucleotide Transformers' heads have a table of their own.
  void require_masked_lm() const override {}

  // Token dropout: a mask's embedding is zero, and the others make up for the masks of pre-training that the row lacks.
  void word_factors(std::span<const int32_t> ids, std::span<float> out) const override {
    constexpr float kKeptInPretraining = 1 - 0.15F * 0.8F;
    const float kept = 1 - static_cast<float>(std::ranges::count(ids, mask_)) / static_cast<float>(ids.size());
    std::ranges::transform(ids, out.begin(), [&](int32_t id) { return id == mask_ ? 0 : kKeptInPretraining / kept; });
  }

  bool is_pre_norm() const override { return true; }

 protected:
  Value embeddings(const Scope& body, Value words, const ModelOptions& /*options*/) const override {
    const Scope s = body / "embeddings";
    Value x = words;
    if (drops_tokens_) x = emit(op::ScaleLines{}, {x, s.read(Port::word_factors, Type::per_token(DType::f32, 1))});
    if (frequencies_.empty()) x = x + position_embedding(s / "position_embeddings");
    return norms_embeddings_ ? layer_norm(s / "layer_norm", x, epsilon_) : x;
  }

  Value block(const Block& block, Value tokens, const ModelOptions& options) const override {
    const Scope& s = block.own;
    const float rate = rate_of(options.dropout.body, hidden_dropout_);
    Value h = cast(layer_norm(s / "attention.LayerNorm", tokens, epsilon_), options.compute);
    Value q = linear(s / "attention.self.query", block.picked(h), width());
    Value k = linear(s / "attention.self.key", h, width());
    const Value v = linear(s / "attention.self.value", h, width());
    if (!frequencies_.empty()) {
      const Value angles = rotary_angles(s, frequencies_);
      q = rotate(q, block.picked(angles));
      k = rotate(k, angles);
    }
    h = attention(s, q, k, v, {.heads = sizes().heads, .dropout = rate_of(options.dropout.body, attention_dropout_)});
    h = dropout(s, linear(s / "attention.output.dense", h, width()), rate);
    Value x = block.picked(tokens);
    x = x + cast(h, DType::f32);

    h = cast(layer_norm(s / "LayerNorm", x, epsilon_), options.compute);
    h = activate(linear(s / "intermediate.dense", h, sizes().intermediate), Activation::gelu);
    return x + cast(dropout(s, linear(s / "output.dense", h, width()), rate), DType::f32);
  }

  Value after_blocks(const Scope& body, Value x) const override {
    return layer_norm(body / "encoder.emb_layer_norm_after", x, epsilon_);
  }

  Value word_head(const Scope& root, Value x) const override {
    return layer_norm(root / "lm_head.layer_norm",
                      activate(linear(root / "lm_head.dense", x, width()), Activation::gelu), epsilon_);
  }

  HeadLayers token_head(const DropoutRates& rates) const override {
    return {.output = "classifier", .dropout = rate_of(rates.head, hidden_dropout_)};
  }

  std::optional<StockClassifier> choice_classifier(const DropoutRates& /*rates*/) const override {
    return std::nullopt;
  }

  StockClassifier stock_classifier(const DropoutRates& rates) const override {
    const float rate = rate_of(rates.head, hidden_dropout_);
    return {Pooling::first, {"classifier.dense", "classifier.out_proj", rate, rate}};
  }

 private:
  bool norms_embeddings_, drops_tokens_;
  int64_t mask_;
  float epsilon_, hidden_dropout_, attention_dropout_;
  std::vector<float> frequencies_;  // none with learned positions
};

}  // namespace

std::unique_ptr<Architecture> read_esm(const JsonFields& config, const std::optional<Classifier>& own) {
  return std::make_unique<Esm>(config, own);
}

}  // namespace tightfit
