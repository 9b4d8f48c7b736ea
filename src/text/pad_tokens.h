#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "base/files.h"

namespace tightfit {

// The tokens that a tokenizer can pad with. Transformers' decoders pool the last token that is not padding, so their
// export needs a padding token that ends no row.
class PadTokens {
 public:
  // Reads the vocabulary, in no more memory than a Tokenizer takes, and keeps only the added tokens.
  explicit PadTokens(const Path& folder);

  // The tokenizer's own `pad_token`.
  std::optional<int32_t> own() const;
  // The special and added tokens, in ascending order, without the few that would change some ids as padding.
  std::vector<int32_t> candidates() const;

  // As `export_tokenizer`, but the copy pads on the right with one of the candidates. Every text keeps its ids.
  void export_with(int32_t pad_id, const Path& destination) const;

 private:
  struct Tokens;
  std::shared_ptr<const Tokens> tokens_;
};

}  // namespace tightfit
