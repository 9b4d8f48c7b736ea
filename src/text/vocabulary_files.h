// The files from before tokenizer.json. They hold only a model's tables, and the tokenizer's class builds the rest.
#pragma once

#include <string_view>

#include "text/tokenizer_source.h"

namespace tightfit::text {

inline constexpr std::string_view kBpeVocabularyFile = "vocab.json";
inline constexpr std::string_view kMergesFile = "merges.txt";
inline constexpr std::string_view kWordPieceFile = "vocab.txt";

// `path` is the folder's vocab.json, with merges.txt beside it, or its vocab.txt.
LoadedTokenizer load_vocabulary_files(const Path& folder, const Path& path);

// The class that such a file's special tokens show, for a folder that names none. Refuses when they show none.
std::string_view class_of_vocabulary(const Path& path);

}  // namespace tightfit::text
