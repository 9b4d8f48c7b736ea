// Tokenises text with a run's settings, and checks the result against a model's limits.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/rows/row_source.h"
#include "data/tokens/encoded_row.h"
#include "data/tokens/prompt_encoder.h"
#include "data/tokens/symmetry.h"
#include "text/tokenizer.h"

namespace tightfit {

// The default of --max-length is the model's limit, but no more than this.
inline constexpr int64_t kLongestDefaultLength = 512;

// The name is "head", "tail", "both" or "windows", and "" means "head".
Truncate truncation_named(std::string_view name);
std::string_view name_of(Truncate part);

// Folders with the same digest hold the same tokenizer.
uint64_t digest_of_tokenizer(const Path& folder);

struct ModelLimits {
  int64_t length = 0;
  int64_t vocabulary_size = 0;
  int32_t blank_id = 0;  // stands for a text that gives no tokens
};

// Refuses a --max-length that the model cannot take.
void check_length(int64_t max_length, ModelLimits limits);

// With `limits`, whatever a TextEncoder returns can be given to that model.
class TextEncoder {
 public:
  // Bounds the memory that the folder's tokenizer takes, including while it is loaded.
  static size_t bytes_to_load(const Path& folder);

  // Refuses a length that the model cannot take, or that leaves no room for text.
  TextEncoder(const Path& folder, const EncodeOptions& options, std::optional<ModelLimits> limits, int threads,
              Prompting prompting = {}, Symmetry symmetry = Symmetry::none);

  const Tokenizer& tokenizer() const { return tokenizer_; }
  int threads() const { return threads_; }
  // Every token id that the encoder returns is below this.
  int64_t id_limit() const;
  // Hashes everything that decides the tokens. Returns nothing if the tokenizer's files have changed since loading.
  std::optional<uint64_t> digest() const;

  // `place` names the row in a message. These two run on the caller's thread, and may be called from several threads at
  // once.
  Encoding encode(const TextRow& row, const std::function<std::string()>& place) const;
  std::vector<Encoding> encode_in_windows(std::string_view text, const std::function<std::string()>& place) const;
  // So does this, which cuts the row into windows or choices where that is asked for.
  EncodedRow encode(const RowChunk& chunk, size_t row, const std::function<std::string()>& place) const;
  // Does that for all the rows, on the encoder's threads.
  std::vector<EncodedRow> encode(const RowChunk& chunk, const std::function<std::string(size_t)>& place) const;

  bool cuts_into_windows() const { return options_.truncate == Truncate::windows; }
  // Under --augment, each row becomes two sequences: the text as it is, and its other form.
  bool gives_two_forms() const { return symmetry_ != Symmetry::none; }

 private:
  void check_room(bool pair) const;
  EncodedRow encode_both_forms(const TextRow& row, const std::function<std::string()>& place) const;
  void fit_to_model(Encoding& encoding, const std::function<std::string()>& place) const;

  Path folder_;
  uint64_t files_digest_;  // taken before the files are loaded
  Tokenizer tokenizer_;
  EncodeOptions options_;
  std::optional<ModelLimits> limits_;
  int threads_;
  PromptEncoder prompts_;
  Symmetry symmetry_;
};

}  // namespace tightfit
