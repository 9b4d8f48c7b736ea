#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/json.h"
#include "text/added_tokens.h"
#include "text/tokenizer.h"

namespace tightfit::text {

// The post-processor: which special tokens surround one text or a pair, and where token type 1 starts.
class Frame {
 public:
  enum class Source : uint8_t { special, first, second };
  struct Slot {
    Source source;
    int32_t id = kNoToken;  // of a special token
    int64_t type = 0;
  };
  using Layout = std::vector<Slot>;

  // With `token_types` off, every token has type 0.
  Frame(const JsonFields& pipeline, const AddedTokens& added, bool token_types);

  int64_t special_tokens(bool pair) const;
  int32_t largest_id() const;
  size_t start_of_last_text(size_t first_length, bool pair) const;
  Encoding apply(std::span<const int32_t> first, std::span<const int32_t> second, bool pair) const;

 private:
  Layout single_;
  Layout pair_;
};

}  // namespace tightfit::text
