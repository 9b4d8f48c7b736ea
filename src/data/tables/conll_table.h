// Reads a CoNLL file, which has a word on each line and a blank line after each sentence, as a row for each sentence.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "data/tables/table_format.h"

namespace tightfit {

// A row's cells are JSON lists. These two columns are the words and their tags.
inline constexpr const char* kConllWords = "words";
inline constexpr const char* kConllTags = "tags";

// A field is also a column under its number from 1, if `wanted` has that.
std::unique_ptr<TableFormat> open_conll_table(TextFile file, std::span<const std::string> wanted);

// Whether the first lines have equally many fields, one of which holds tags such as O and B-PER.
bool looks_like_conll(const TextFile& file);

}  // namespace tightfit
