// A learnt BPE as the files of a tokenizer, under RoBERTa's class.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/files.h"
#include "text/bpe_learning.h"

namespace tightfit::text {

// The roles of its special tokens. `bos` is also `cls`, and `eos` is also `sep`.
inline constexpr auto kLearntRoles =
    std::to_array<std::string_view>({"pad_token", "bos_token", "eos_token", "unk_token", "mask_token"});
using WantedIds = std::array<std::optional<int32_t>, kLearntRoles.size()>;

inline size_t vocabulary_size_of(const LearntMerges& learnt) {
  return kLearntRoles.size() + kByteTokens + learnt.merges.size();
}

// Writes tokenizer.json and tokenizer_config.json, and gives the id of each role: the wanted one if that lies in the
// vocabulary and no earlier role has it, else the lowest that is free.
std::array<int32_t, kLearntRoles.size()> write_learnt_files(const LearntMerges& learnt, const WantedIds& wanted,
                                                            int64_t max_length, const Path& folder);
// The most memory that it takes.
size_t bytes_to_write(const LearntMerges& learnt);

}  // namespace tightfit::text
