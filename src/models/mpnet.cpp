// MPNet: RoBERTa's encoder, whose attention also adds a learned bias for the distance between two tokens.

#include <algorithm>
#include <bit>

#include "models/encoder.h"
#include "models/families.h"

namespace tightfit {
namespace {

constexpr int32_t kBiasBuckets = 32;

// For `op::Attention`. Each side has half of the buckets: one for each distance below 8, and then two for each
// doubling.
std::vector<int32_t> buckets_of_distances() {
  constexpr int32_t kReach = 128;
  std::vector<int32_t> buckets;
  for (int32_t distance = -kReach; distance <= kReach; ++distance) {
    const auto squared = static_cast<uint32_t>(distance * distance);
    const int32_t bucket =
        std::abs(distance) < 8 ? std::abs(distance) : 1 + static_cast<int32_t>(std::bit_width(squared));
    buckets.push_back(std::min(bucket, kBiasBuckets / 2 - 1) + (distance < 0 ? kBiasBuckets / 2 : 0));
  }
  return buckets;
}

class MpNet final : public Encoder {
 public:
  MpNet(const JsonFields& json, const std::optional<Classifier>& own)
      : Encoder(json,
                {.stock = {"mpnet", "MPNet", "mpnet", ", add_pooling_layer=False"},
                 .words = "embeddings.word_embeddings",
                 .layers = "encoder.layer",
                 .last_matrix = "output.dense",
                 .word_bias = "lm_head",
                 .tied_words = "lm_head.decoder",
                 .dropout_keys = {"hidden_dropout_prob", "attention_probs_dropout_prob"}},
                {.vocabulary = 30'527, .pad = 1}, own),
        activation_(read_activation(json, "hidden_act", "gelu")),
        epsilon_(read_positive(json, "layer_norm_eps", 1e-12)),
        dropout_(read_dropout(json, "hidden_dropout_prob", 0.1)),
        attention_dropout_(read_dropout(json, "attention_probs_dropout_prob", 0.1)) {
    // Transformers computes with these two values whatever the config says.
    require_setting(json, "pad_token_id", "1");
    require_setting(json, "relative_attention_num_buckets", std::to_string(kBiasBuckets));
    count_positions_from_the_pad();
  }

 protected:
  Value embeddings(const Scope& body, Value words, const ModelOptions& options) const override {
    const Value x = words + position_embedding(body / "embeddings.position_embeddings");
    return cast(
        dropout(body, layer_norm(body / "embeddings.LayerNorm", x, epsilon_), rate_of(options.dropout.body, dropout_)),
        options.compute);
  }

  // Each block reads the one table of biases for itself, so that blocks stay alike.
  Value block(const Block& block, Value tokens, const ModelOptions& options) const override {
    const Scope s = block.own / "attention.attn";
    const float rate = rate_of(options.dropout.body, dropout_);
    const Value q = linear(s / "q", tokens, width());
    const Value k = linear(s / "k", tokens, width());
    const Value v = linear(s / "v", tokens, width());
    Value a = attention(s, q, k, v,
                        {.heads = sizes().heads,
                         .dropout = rate_of(options.dropout.body, attention_dropout_),
                         .position_lines = buckets_of_distances(),
                         .has_distance_biases = true},
                        {whole_table(block.body / "encoder.relative_attention_bias", {kBiasBuckets, sizes().heads})});
    a = dropout(s, linear(s / "o", block.picked(a), width()), rate);
    const Value x = layer_norm(block.own / "attention.LayerNorm", block.picked(tokens) + a, epsilon_);
    return post_norm_feed_forward(block.own, x, activation_, rate, epsilon_);
  }

  Value word_head(const Scope& root, Value x) const override {
    const Scope s = root / "lm_head";
    return layer_norm(s / "layer_norm", activate(linear(s / "dense", x, width()), Activation::gelu), epsilon_);
  }

  HeadLayers token_head(const DropoutRates& rates) const override {
    return {.output = "classifier", .dropout = rate_of(rates.head, dropout_)};
  }

  std::optional<StockClassifier> choice_classifier(const DropoutRates& rates) const override {
    return {{Pooling::first, {"mpnet.pooler.dense", "classifier", 0, rate_of(rates.head, dropout_)}}};
  }

  StockClassifier stock_classifier(const DropoutRates& rates) const override {
    const float rate = rate_of(rates.head, dropout_);
    return {Pooling::first, {"classifier.dense", "classifier.out_proj", rate, rate}};
  }

 private:
  Activation activation_;
  float epsilon_, dropout_, attention_dropout_;
};

}  // namespace

std::unique_ptr<Architecture> read_mpnet(const JsonFields& config, const std::optional<Classifier>& own) {
  return std::make_unique<MpNet>(config, own);
}

}  // namespace tightfit
