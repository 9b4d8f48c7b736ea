// DeBERTa-v2 and v3: a post-norm encoder whose attention also compares each query and key with their distance.
#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "models/encoder.h"
#include "models/families.h"

namespace tightfit {
namespace {

// Far above the 512 of real models.
constexpr int64_t kMostDistance = 16'384;

// Exact up to half the buckets, and logarithmic beyond. In f32, as Transformers does it, since it is rounded up.
int64_t bucket_of(int64_t distance, int64_t buckets, int64_t farthest) {
  const int64_t half = buckets / 2;
  if (buckets <= 0 || distance <= half) return distance;
  const auto over_half = [&](int64_t count) { return std::log(static_cast<float>(count) / static_cast<float>(half)); };
  return half + std::llround(std::ceil(over_half(distance) / over_half(farthest - 1) * static_cast<float>(half - 1)));
}

// For `op::Attention`. The last is the table's last.
std::vector<int32_t> read_position_lines(const JsonFields& json, int64_t positions) {
  const bool has_own = json.integer("max_relative_positions", -1) > 0;
  const int64_t farthest =
      read_size(json, has_own ? "max_relative_positions" : "max_position_embeddings", positions, kMostDistance);
  const int64_t buckets = json.integer("position_buckets", -1);
  if (buckets > 0 && (buckets < 4 || buckets > kMostDistance || buckets / 2 >= farthest - 1))
    refuse_option(json, "position_buckets");
  const int64_t span = buckets > 0 ? buckets : farthest;
  int64_t reach = 1;
  while (reach < op::kDropoutHeadStride && bucket_of(reach, buckets, farthest) < span) ++reach;
  std::vector<int32_t> lines;
  for (int64_t distance = -reach; distance <= reach; ++distance) {
    const int64_t bucket = bucket_of(std::abs(distance), buckets, farthest) * (distance < 0 ? -1 : 1);
    lines.push_back(static_cast<int32_t>(std::clamp<int64_t>(span + bucket, 0, 2 * span - 1)));
  }
  return lines;
}

// Only the attention that every published model has is implemented.
void require_both_position_terms(const JsonFields& json) {
  const std::string terms = json.json()["pos_att_type"].dump();
  if (!json.flag("relative_attention", false)) refuse_option(json, "relative_attention");
  if (terms.find("c2p") == std::string::npos || terms.find("p2c") == std::string::npos)
    refuse_option(json, "pos_att_type");
}

class Deberta final : public Encoder {
 public:
  Deberta(const JsonFields& json, const std::optional<Classifier>& own)
      : Encoder(json,
                {.stock = {"deberta-v2", "DebertaV2", "deberta"},
                 .words = "embeddings.word_embeddings",
                 .layers = "encoder.layer",
                 .last_matrix = "output.dense",
                 .word_bias = "cls.predictions",
                 .tied_words = "cls.predictions.decoder",
                 .dropout_keys = {"hidden_dropout_prob", "attention_probs_dropout_prob"},
                 .head_dropout_key = "cls_dropout"},
                {.vocabulary = 128'100, .hidden = 1536, .intermediate = 6144, .layers = 24, .heads = 24}, own),
        position_lines_(read_position_lines(json, sizes().positions)),
        token_types_(json.integer("type_vocab_size", 0) == 0 ? 0 : read_size(json, "type_vocab_size", 0)),
        has_absolute_positions_(json.flag("position_biased_input", true)),
        shares_projections_(json.flag("share_att_key", false)),
        norms_positions_(json.text("norm_rel_ebd", "none") != "none"),
        activation_(read_activation(json, "hidden_act", "gelu")),
        pooler_activation_(read_activation(json, "pooler_hidden_act", "gelu")),
        epsilon_(read_positive(json, "layer_norm_eps", 1e-7)),
        hidden_dropout_(read_dropout(json, "hidden_dropout_prob", 0.1)),
        attention_dropout_(read_dropout(json, "attention_probs_dropout_prob", 0.1)),
        pooler_dropout_(read_dropout(json, "pooler_dropout", 0)),
        head_dropout_(read_dropout(json, "cls_dropout", hidden_dropout_)) {
    require_both_position_terms(json);
    require_setting(json, "conv_kernel_size", "0");
    if (norms_positions_) require_setting(json, "norm_rel_ebd", R"("layer_norm")");
    for (const char* key : {"embedding_size", "pooler_hidden_size"})
      require_setting(json, key, std::to_string(width()));
    require_setting(json, "attention_head_size", std::to_string(width() / sizes().heads));
  }

  int64_t token_types() const override { return std::max<int64_t>(token_types_, 1); }
  int64_t length_limit() const override { return has_absolute_positions_ ? sizes().positions : op::kDropoutHeadStride; }
  void require_masked_lm() const override {
    Encoder::require_masked_lm();
    require_setting(config(), "legacy", "true");
  }

 protected:
  Value embeddings(const Scope& body, Value words, const ModelOptions& options) const override {
    const Scope s = body / "embeddings";
    Value x = has_absolute_positions_ ? words + position_embedding(s / "position_embeddings") : words;
    if (token_types_ > 0) x = x + embedding(s / "token_type_embeddings", Port::token_types, {token_types_, width()});
    x = dropout(s, layer_norm(s / "LayerNorm", x, epsilon_), rate_of(options.dropout.body, hidden_dropout_));
    return cast(x, options.compute);
  }

  Value block(const Block& block, Value tokens, const ModelOptions& options) const override {
    const Scope& s = block.own;
    const float rate = rate_of(options.dropout.body, hidden_dropout_);
    Value a = block.picked(disentangled_attention(block, tokens, options));
    a = dropout(s, linear(s / "attention.output.dense", a, width()), rate);
    const Value x = layer_norm(s / "attention.output.LayerNorm", block.picked(tokens) + a, epsilon_);

    return post_norm_feed_forward(s, x, activation_, rate, epsilon_);
  }

  Value word_head(const Scope& root, Value x) const override {
    const Scope s = root / "cls.predictions.transform";
    return layer_norm(s / "LayerNorm", activate(linear(s / "dense", x, width()), activation_), epsilon_);
  }

  HeadLayers token_head(const DropoutRates& rates) const override {
    return {.output = "classifier", .dropout = rate_of(rates.head, hidden_dropout_)};
  }

  StockClassifier stock_classifier(const DropoutRates& rates) const override {
    return {Pooling::first,
            {.dense = "pooler.dense",
             .output = "classifier",
             .input_dropout = pooler_dropout_,
             .dropout = rate_of(rates.head, head_dropout_),
             .activation = pooler_activation_}};
  }

 private:
  // Each block reads the one table of positions for itself, so that blocks stay alike.
  Value disentangled_attention(const Block& block, Value tokens, const ModelOptions& options) const {
    const Scope s = block.own / "attention.self";
    const Value q = linear(s / "query_proj", tokens, width());
    const Value k = linear(s / "key_proj", tokens, width());
    const Value v = linear(s / "value_proj", tokens, width());
    Value positions = whole_table(block.body / "encoder.rel_embeddings", {position_lines_.back() + 1, width()});
    if (norms_positions_) positions = layer_norm(block.body / "encoder.LayerNorm", positions, epsilon_);
    positions = dropout(s, cast(positions, options.compute), rate_of(options.dropout.body, hidden_dropout_));
    return attention(s, q, k, v,
                     {.heads = sizes().heads,
                      .dropout = rate_of(options.dropout.body, attention_dropout_),
                      .position_lines = position_lines_},
                     {linear(s / (shares_projections_ ? "key_proj" : "pos_key_proj"), positions, width()),
                      linear(s / (shares_projections_ ? "query_proj" : "pos_query_proj"), positions, width())});
  }

  std::vector<int32_t> position_lines_;
  int64_t token_types_;
  bool has_absolute_positions_, shares_projections_, norms_positions_;
  Activation activation_, pooler_activation_;
  float epsilon_, hidden_dropout_, attention_dropout_, pooler_dropout_, head_dropout_;
};

}  // namespace

std::unique_ptr<Architecture> read_deberta(const JsonFields& config, const std::optional<Classifier>& own) {
  return std::make_unique<Deberta>(config, own);
}

}  // namespace tightfit
