// Detects DNA in lower case, as a soft-masked genome writes its repeats, which a tokenizer may take for other letters.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "data/rows/row_source.h"
#include "text/tokenizer.h"

namespace tightfit {

// Changes only the letters a to z.
void make_uppercase(std::span<char> text);

// Counts the nucleotide sequences among the texts of one table.
class CaseCensus {
 public:
  void add(const RowChunk& chunk);
  // Returns whether most texts are nucleotide sequences, some of those have lower case, and capitals would serve the
  // tokenizer better.
  bool calls_for_uppercase(const Tokenizer& tokenizer) const;

 private:
  void add(std::string_view text);

  int64_t texts_ = 0;
  int64_t sequences_ = 0;
  bool has_lower_case_ = false;
};

// Returns the warning with its remedy. `files` names where the lower case was found.
std::string letter_case_warning(std::string_view files);

}  // namespace tightfit
