// Opens a Hugging Face model's folder, or a LoRA adapter's together with its base model.
#pragma once

#include <memory>
#include <optional>

#include "base/json.h"
#include "data/tokens/text_encoder.h"
#include "model_files/adapter.h"
#include "model_files/output_start.h"
#include "models/architecture.h"
#include "text/new_tokens.h"

namespace tightfit {

// Opening reads and checks `config.json`, and refuses an unsupported family by name.
struct ModelFolder {
  // The folder may be an adapter's. `base` then replaces the model that it names.
  explicit ModelFolder(const Path& folder, const Path& base = {});

  // Grows the vocabulary where it lacks room for these tokens.
  void add_tokens(std::vector<NewToken> tokens);

  // Follows --quantize. Refuses a model that rounding would rob of its training.
  void quantize();
  // Returns the config's "eos_token_id", which may be several.
  std::vector<int64_t> end_tokens() const;
  ModelLimits limits() const;
  Path tokenizer() const;
  Lora lora() const { return adapter ? adapter->lora : Lora{}; }
  // Whether bitsandbytes has stored the model in 4 bits.
  bool is_quantised() const { return config.has("quantization_config"); }

  std::optional<Adapter> adapter;
  Path path;   // for an adapter, the folder of its base model
  Path named;  // the folder that was opened, of which `path` may be a part
  JsonFields config;
  std::shared_ptr<const Architecture> architecture;
  int64_t stored_vocabulary_size;  // in the weight files
  std::vector<NewToken> new_tokens;
  // Under --label-words, these rows of the language model's head take the place of an output layer.
  OutputStart word_rows;
  // The blocks' matrices are rounded to NF4 as they are read: under --quantize, or for an adapter that was trained so.
  bool quantizes;
};

}  // namespace tightfit
