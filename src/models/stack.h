// What encoders and decoders share: a word table, a list of blocks and a head, each of which is a stage.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "models/config_checks.h"
#include "models/head_export.h"

namespace tightfit {

// Transformers' names for the parts that every family has.
struct StackNames {
  StockNames stock;
  std::string_view words;        // the word table, within the body
  std::string_view layers;       // the list of blocks, within the body
  std::string_view last_matrix;  // within a block
};

class Stack : public Architecture {
 public:
  Model build(const ModelOptions& options) const final;
  std::string word_table_name() const final;
  std::string parameter_past_the_end() const final;

 protected:
  Stack(const JsonFields& config, const StackNames& names);

  struct Block {
    Scope body;
    Scope own;
    int64_t layer;
    bool pooled;  // it gives a line for each row's pooled token alone

    Value picked(Value tokens) const { return pooled ? pooled_token(own, tokens) : tokens; }
  };

  virtual Table word_table() const = 0;
  // `words` are the tokens' lines of the word table.
  virtual Value embeddings(const Scope& body, Value words, const ModelOptions& options) const = 0;
  virtual Value block(const Block& block, Value tokens, const ModelOptions& options) const = 0;
  // All that follows the last block.
  virtual Value head(const Scope& root, Value x, const ModelOptions& options) const = 0;

  // Adds to an export's config the keys that Transformers 4 reads in place of newer ones.
  virtual void add_older_keys(Json& /*config*/) const {}

  static float rate_of(std::optional<double> asked, float configured) {
    return asked ? static_cast<float>(*asked) : configured;
  }
  const JsonFields& config() const { return config_; }

 private:
  JsonFields config_;
  StackNames names_;
  float init_deviation_;
};

}  // namespace tightfit
