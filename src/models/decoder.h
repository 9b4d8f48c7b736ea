// What all families of decoders share. One gives its sizes, its names and its layers, and this makes the model.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/rotary_config.h"
#include "models/stack.h"

namespace tightfit {

struct DecoderNames {
  StockNames stock;
  // These three are those of `StackNames`.
  std::string_view words = "embed_tokens";
  std::string_view layers = "layers";
  std::string_view last_matrix = "mlp.down_proj";
  std::string_view token_output = "score";  // the output layer of Transformers' token classifier
  std::vector<const char*> dropout_keys = {"attention_dropout"};
};

struct DecoderSizes {
  int64_t vocabulary = 32'000, hidden = 4096, intermediate = 11'008, layers = 32, heads = 32;
  int64_t key_heads = 0, head_size = 0;  // as defaults, 0 is worked out from the others
  int64_t positions = 2048;
  int32_t pad = -1;  // the token whose embedding is not trained, if there is one
  bool ties_words = false;

  // These stand for what the config leaves out.
  DecoderSizes read_from(const JsonFields& config) const;

  int64_t query_width() const { return heads * head_size; }
  int64_t key_width() const { return key_heads * head_size; }
};

// Every decoder is pre-norm. Its residual stream stays f32, since a few of its features grow to tens of thousands.
class Decoder : public Stack {
 public:
  int64_t vocabulary_size() const final { return sizes_.vocabulary; }
  int64_t token_types() const final { return 1; }
  int64_t width() const final { return sizes_.hidden; }
  int64_t layers() const final { return sizes_.layers; }
  int64_t length_limit() const override { return length_limit_with(1); }
  int64_t parameters_outside_embeddings() const override;
  bool is_pre_norm() const final { return true; }
  Pooling token_pooling() const final { return Pooling::last; }
  Classifier classifier() const final { return classifier_; }
  void require_masked_lm() const final;
  std::optional<LanguageHead> language_head() const override;

  void positions(std::span<const int32_t> ids, std::span<int32_t> out) const final;
  std::vector<std::string> stored_names(const std::string& parameter) const override;
  ModelFiles files(const ModelOptions& options) const override;

 protected:
  // `sizes` are the config's own.
  Decoder(const JsonFields& config, DecoderNames names, const DecoderSizes& sizes,
          const std::optional<Classifier>& own);

  Value embeddings(const Scope& /*body*/, Value words, const ModelOptions& /*options*/) const override { return words; }
  virtual Value final_norm(const Scope& body, Value x) const = 0;
  Value head(const Scope& root, Value x, const ModelOptions& options) const override;

  // `q` has a line for each token, or for each row's pooled token alone.
  struct Projections {
    Value q, k, v;
  };
  // From Llama's three layers under `s`. `asking` are those of the tokens that need a query.
  Projections project(const Scope& s, Value asking, Value tokens, Bias bias) const;
  // Attends after it has turned the queries and the keys by their positions. With long frequencies, the family's
  // `word_factors` are 1 in a row that takes those, and else 0.
  static Value rotary_attention(const Scope& s, Projections x, const RotaryConfig& rotary,
                                const op::Attention& options);
  // Llama's feed-forward layers under `s`.
  Value gated_mlp(const Scope& s, Value x, Activation activation, Bias bias) const;

  // Where rows may be `stretch` times as long as the config's positions.
  int64_t length_limit_with(double stretch) const;
  const DecoderSizes& sizes() const { return sizes_; }

 private:
  Table word_table() const final { return {sizes_.vocabulary, sizes_.hidden, sizes_.pad}; }

  DecoderNames names_;
  DecoderSizes sizes_;
  Classifier classifier_;
  float token_dropout_;
  Bias token_bias_;
};

}  // namespace tightfit
