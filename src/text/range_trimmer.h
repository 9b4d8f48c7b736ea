#pragma once

#include <cstdint>
#include <mutex>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/json.h"
#include "text/model.h"
#include "text/text_range.h"

namespace tightfit::text {

// The post-processors' `trim_offsets`: a token's range loses a character for each space at an end of its spelling.
class RangeTrimmer {
 public:
  struct Spaces {
    uint32_t leading = 0;
    uint32_t trailing = 0;
  };

  // It keeps a reference to the vocabulary.
  RangeTrimmer(const JsonFields& pipeline, const Vocabulary& vocabulary);

  bool trims() const { return !spares_prefix_.empty(); }
  static Spaces spaces_in(std::string_view spelling);
  // The first call reads the whole vocabulary. Safe from several threads.
  Spaces spaces_of(int32_t id) const;
  TextRange trim(TextRange range, Spaces spaces, bool is_first_token, std::string_view text) const;

 private:
  const Vocabulary& vocabulary_;
  // For each post-processor that trims, whether it takes one space at the start of a row for an added prefix.
  std::vector<bool> spares_prefix_;
  mutable std::once_flag counted_;
  mutable std::unordered_map<int32_t, Spaces> spaces_by_id_;  // of the tokens that have any
};

}  // namespace tightfit::text
