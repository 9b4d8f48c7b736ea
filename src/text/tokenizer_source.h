// Which of a folder's files holds its tokenizer, and which class AutoTokenizer reads it with.
#pragma once

#include <cstdint>
#include <string>

#include "base/files.h"
#include "text/tokenizer_class.h"
#include "text/tokenizer_file.h"

namespace tightfit::text {

struct TokenizerSource {
  enum class Format : uint8_t { json, sentencepiece, fairseq_sentencepiece, pieces, vocabulary };

  Path file;
  Format format;
};

// Refuses a folder that has no tokenizer, or one whose ids are not known.
TokenizerSource find_source(const Path& folder);

// The class that AutoTokenizer picks for the folder.
std::string tokenizer_class_of(const Path& folder);

struct LoadedTokenizer {
  ResolvedPipeline pipeline;
  ModelTables tables;
};

LoadedTokenizer load_tokenizer(const Path& folder);

}  // namespace tightfit::text
