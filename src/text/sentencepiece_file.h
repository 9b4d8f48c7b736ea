#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/files.h"
#include "text/tokenizer_file.h"

namespace tightfit::text {

// What a SentencePiece model holds.
struct SentencePieceFile {
  enum class Kind : uint8_t { normal, unknown, control, user_defined, byte };

  std::string place;
  ModelTables tables;  // the pieces, numbered in order, and their scores
  std::vector<Kind> kinds;
  int32_t unknown = 0;
  std::string bos;  // empty when the model has none
  std::string eos;
  bool bpe = false;  // else Unigram
  bool byte_fallback = false;
  bool dummy_prefix = false;    // a space is put before the text
  bool squeeze_spaces = false;  // runs become one space, and none is left at the ends
  std::string charsmap;
};

SentencePieceFile read_sentencepiece_file(const Path& path);

}  // namespace tightfit::text
