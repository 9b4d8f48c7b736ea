// Hashes a row so that it can be recognised again, in its own table or in a later run's.
#pragma once

#include <cstdint>
#include <span>

#include "base/digest.h"
#include "text/tokenizer.h"

namespace tightfit {

inline uint64_t key_of_tokens(std::span<const int32_t> ids) { return digest_of_bytes(std::as_bytes(ids)); }

// Unlike its tokens, a row's text is the same at any --max-length.
inline uint64_t key_of_text(const TextRow& row) {
  const uint64_t first = digest_of_bytes(std::as_bytes(std::span(row.first)), 1);
  return row.second ? digest_of_bytes(std::as_bytes(std::span(*row.second)), first) : first;
}

}  // namespace tightfit
