#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/dtype.h"
#include "base/json.h"
#include "graph/lora.h"
#include "models/classifier.h"

namespace tightfit {

struct Model;

// Rates that replace the config's.
struct DropoutRates {
  std::optional<double> body;
  std::optional<double> head;
};

struct ModelOptions {
  int64_t outputs = 1;
  Pooling pooling = Pooling::first;
  DType compute = DType::f32;
  bool training = false;  // dropout is on, and every token has a line in the word table or none has
  // The sorted ids that have a line in the word table. Other tokens' lines come with the batch.
  std::span<const int32_t> vocabulary;
  Lora lora;
  Head head;
  DropoutRates dropout;
  std::optional<double> mask_rate;  // makes it a masked language model, whose word table is whole
  bool embeds = false;              // it ends after the pooling, with no head
  Scored scored = Scored::rows;
  bool has_outside_words = false;  // even in training, some tokens have no line in the word table

  // The last block then needs the other tokens only as keys and values.
  bool reads_one_token() const { return !mask_rate && scored != Scored::tokens && picks_a_token(pooling); }
};

// The text files of an exported model, besides its weights.
struct ModelFiles {
  Json config;
  std::vector<std::pair<std::string, std::string>> code;  // file name and content
};

// The layer with which a decoder's checkpoint scores the next token. It reads what the stock classifier's output layer
// reads, and has no bias.
struct LanguageHead {
  std::vector<std::string> stored_names;  // of its [vocabulary, width] matrix, best first
  float soft_cap = 0;                     // above 0, a logit z becomes soft_cap * tanh(z / soft_cap)
};

// One family of models, with the sizes of one config.
class Architecture {
 public:
  virtual ~Architecture() = default;

  virtual int64_t vocabulary_size() const = 0;
  virtual int64_t token_types() const = 0;
  // Of a token's vector after the last layer.
  virtual int64_t width() const = 0;
  // A built model's first stage is its embeddings, and each of these is a stage after that.
  virtual int64_t layers() const = 0;
  // The most tokens in a row, special tokens included.
  virtual int64_t length_limit() const = 0;
  virtual int64_t parameters_outside_embeddings() const = 0;
  // Whether a block normalises its inputs, and not the residual stream itself.
  virtual bool is_pre_norm() const { return false; }
  // The token that stands for a row in Transformers' classifier: the first or the last.
  virtual Pooling token_pooling() const = 0;
  // The config's own.
  virtual Classifier classifier() const = 0;
  virtual bool tokens_see_later_ones() const { return token_pooling() == Pooling::first; }
  // Where no token sees a later one, the first cannot stand for its row.
  bool can_pool(Pooling pooling) const { return pooling != Pooling::first || tokens_see_later_ones(); }

  // Refuses a family that Transformers has no masked language model of, or a config whose own is not implemented.
  virtual void require_masked_lm() const = 0;
  // Returns nothing for a model whose tokens see later ones.
  virtual std::optional<LanguageHead> language_head() const { return std::nullopt; }

  virtual Model build(const ModelOptions& options) const = 0;
  virtual void positions(std::span<const int32_t> ids, std::span<int32_t> out) const = 0;
  // Only for a model that reads `Port::word_factors`.
  virtual void word_factors(std::span<const int32_t> /*ids*/, std::span<float> /*out*/) const {}
  // Of a new weight of this name, where the family does not draw them all alike.
  virtual float init_deviation(std::string_view /*parameter*/, float usual) const { return usual; }
  // The names under which a checkpoint may hold a parameter, best first.
  virtual std::vector<std::string> stored_names(const std::string& parameter) const = 0;
  // The name by which PEFT knows a parameter, in the class that Transformers loads the source with.
  virtual std::string name_in_base(const std::string& parameter) const { return parameter; }
  // The parameter that holds each token id's embedding.
  virtual std::string word_table_name() const = 0;
  // A parameter of the layer after the last, which only a deeper model's checkpoint holds.
  virtual std::string parameter_past_the_end() const = 0;
  virtual ModelFiles files(const ModelOptions& options) const = 0;
};

// For a checkpoint that also has a vision tower, gives the config of its text model. Any other config stays as it is.
JsonFields text_model_of(JsonFields config);

// Refuses a family that is not supported, or an option of its config that is not, by name.
std::unique_ptr<Architecture> read_architecture(const JsonFields& whole);

}  // namespace tightfit
