// Tokenises a prompt, whose own words stay whole and whose fields are the user's text and nothing more.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/tokens/prompting.h"
#include "text/text_range.h"
#include "text/tokenizer.h"

namespace tightfit {

struct Prompt {
  // `places` are those of a template's fields in `filled`. Without any, all of the text is one field.
  Prompt(std::string_view filled, std::span<const TextRange> places, const std::optional<ChatFrame>& chat,
         std::string_view prefix);

  std::string text;
  std::vector<TextRange> fields;
};

// The tokens are those of the whole text, except that none of the template's markers comes from a field.
class PromptTokens {
 public:
  // `special_ids` are the tokenizer's.
  PromptTokens(const Prompt& prompt, const Tokenizer& tokenizer, std::span<const int32_t> special_ids, int64_t kmer);

  // Returns each field's count of tokens.
  std::vector<size_t> lengths() const;
  // Returns the count of the other tokens, which include any that joins a field's end to the template's words.
  size_t own_length() const;

  // Says which of a field's tokens are kept: `head` of them from `start` on, and the last `tail`.
  struct Kept {
    size_t start = 0;
    size_t head = 0;
    size_t tail = 0;
  };
  std::vector<int32_t> ids(std::span<const Kept> kept) const;

 private:
  std::vector<int32_t> ids_;
  std::vector<TextRange> fields_;  // in tokens
};

}  // namespace tightfit
