// What all families of encoders share. One gives its sizes, its names and its layers, and this makes the model.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/stack.h"

namespace tightfit {

// Transformers' names for a family's parts.
struct EncoderNames {
  StockNames stock;
  std::string_view words;        // the word table, within the body
  std::string_view layers;       // the list of blocks, within the body
  std::string_view last_matrix;  // within a block
  std::string_view word_bias;    // the masked-LM head's layer that has the bias
  std::string_view tied_words;   // and the one whose weight is the word table, if they are tied
  std::vector<const char*> dropout_keys;
  const char* head_dropout_key = nullptr;
};

// The config's keys for the sizes, where they are not BERT's.
struct SizeKeys {
  const char* hidden = "hidden_size";
  const char* intermediate = "intermediate_size";
  const char* layers = "num_hidden_layers";
  const char* heads = "num_attention_heads";
};

struct EncoderSizes {
  int64_t vocabulary = 30'522, hidden = 768, intermediate = 3072, layers = 12, heads = 12, positions = 512, pad = 0;

  // These stand for what the config leaves out.
  EncoderSizes read_from(const JsonFields& config, const SizeKeys& keys = {}) const;
};

class Encoder : public Stack {
 public:
  int64_t vocabulary_size() const final { return sizes_.vocabulary; }
  int64_t token_types() const override { return 1; }
  int64_t width() const final { return sizes_.hidden; }
  int64_t layers() const final { return sizes_.layers; }
  int64_t length_limit() const override { return sizes_.positions - pad_position() - 1; }
  int64_t parameters_outside_embeddings() const final;
  Pooling token_pooling() const final { return Pooling::first; }
  Classifier classifier() const final { return own_.value_or(Classifier{stock_classifier({}).pooling}); }
  void require_masked_lm() const override { require_setting(config(), "tie_word_embeddings", "true"); }

  void positions(std::span<const int32_t> ids, std::span<int32_t> out) const final;
  std::vector<std::string> stored_names(const std::string& parameter) const final;

  ModelFiles files(const ModelOptions& options) const final;

 protected:
  Encoder(const JsonFields& config, EncoderNames names, const EncoderSizes& defaults,
          const std::optional<Classifier>& own, const SizeKeys& keys = {});

  virtual Value after_blocks(const Scope& /*body*/, Value x) const { return x; }
  // The masked-LM head's layers before the word table.
  virtual Value word_head(const Scope& root, Value x) const = 0;
  virtual StockClassifier stock_classifier(const DropoutRates& rates) const = 0;
  // These two are the heads of Transformers' classes for tokens and for multiple choice. A family may lack the second.
  virtual HeadLayers token_head(const DropoutRates& rates) const = 0;
  virtual std::optional<StockClassifier> choice_classifier(const DropoutRates& rates) const {
    return stock_classifier(rates);
  }
  virtual int64_t word_width() const { return sizes_.hidden; }

  // As RoBERTa's do. The padding id then has a position of its own, wherever it stands.
  void count_positions_from_the_pad();
  // Each token's line of a table of positions.
  Value position_embedding(const Scope& s) const;
  // The second half of BERT's block, under the block's scope.
  Value post_norm_feed_forward(const Scope& s, Value x, Activation activation, float rate, float epsilon) const;
  // Of a head, where rotary positions turn its features in pairs.
  int64_t even_head_size() const;

  const EncoderSizes& sizes() const { return sizes_; }

 private:
  Table word_table() const final { return {sizes_.vocabulary, word_width(), static_cast<int32_t>(sizes_.pad)}; }
  Value head(const Scope& root, Value x, const ModelOptions& options) const final;
  // Returns nothing unless Transformers' class for multiple choice computes this model.
  std::optional<StockClassifier> stock_choices(const ModelOptions& options) const;
  bool ties_words() const { return config().flag("tie_word_embeddings", true); }
  int32_t pad_position() const { return counts_from_pad_ ? static_cast<int32_t>(sizes_.pad) : -1; }

  EncoderNames names_;
  EncoderSizes sizes_;
  std::optional<Classifier> own_;

  bool counts_from_pad_ = false;
};

}  // namespace tightfit
