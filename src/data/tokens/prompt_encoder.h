// Encodes the rows that have a template or a chat around their texts. Only their fields are ever cut.
#pragma once

#include <cstdint>
#include <vector>

#include "data/rows/row_source.h"
#include "data/tokens/encoded_row.h"
#include "data/tokens/prompt_tokens.h"
#include "data/tokens/prompting.h"
#include "text/tokenizer.h"

namespace tightfit {

// The tokenizer must outlive it.
class PromptEncoder {
 public:
  PromptEncoder(const Tokenizer& tokenizer, EncodeOptions options, Prompting prompting);

  const Prompting& prompting() const { return prompting_; }
  // Whether the row has words that are not the user's own, or several fields. Refuses a row that a chat cannot hold.
  bool applies_to(const RowChunk& chunk, size_t row) const;
  // Refuses a length that the prompt's own words fill.
  EncodedRow encode(const RowChunk& chunk, size_t row) const;

 private:
  size_t room_for_fields(const PromptTokens& tokens, bool pair) const;
  Encoding framed(const std::vector<int32_t>& ids) const;
  Encoding with_choice(const PromptTokens& tokens, std::string_view choice) const;
  std::vector<Encoding> in_windows(const PromptTokens& tokens) const;

  const Tokenizer& tokenizer_;
  std::vector<int32_t> special_ids_;
  EncodeOptions options_;
  Prompting prompting_;
};

}  // namespace tightfit
