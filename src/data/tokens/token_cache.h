// Keeps tokenised tables from job to job, each in one file under the cache's folder.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/scratch_file.h"
#include "data/tokens/tokenised_rows.h"

namespace tightfit {

// This is one table's entry. It appears whole, by a rename, and never changes, so jobs share it without locks.
class TokenCache {
 public:
  // The digests cover all that decides the tokens. Without the encoder's, or without a folder, nothing is cached.
  TokenCache(uint64_t texts, std::optional<uint64_t> encoder, int64_t vocabulary_size);

  const Path& folder() const { return folder_; }
  // Returns nothing if the entry is absent or damaged.
  std::optional<TokenisedRows> find() const;
  // Returns an empty store. Once it is finished, `keep` turns it into the entry.
  TokenStore start();
  // Returns a warning with its remedy if the rows could not be kept, and otherwise "".
  std::string keep(const TokenisedRows& rows);

 private:
  Path entry() const;
  void prune() const;

  Path folder_;
  uint64_t capacity_bytes_ = 0;
  uint64_t key_;
  int64_t vocabulary_size_;
  std::shared_ptr<ScratchFile> file_;
};

}  // namespace tightfit
