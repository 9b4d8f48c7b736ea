// Tells the texts of `tightfit predict --model DIR "some text"` from its flags.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tightfit/option_table.h"

namespace tightfit::cli {

struct FlagsAndTexts {
  std::vector<std::string> flags;  // with their values
  std::vector<std::string> texts;
};

// With --data there are no texts, and --model takes several names. Without it, each --model takes exactly one, so
// that a text is never looked up as a model. Every word after "--" is a text.
FlagsAndTexts split_off_texts(const OptionTable& table, std::span<const std::string> words);

// Refuses the flags that are about a table, given the names of all those that were set.
void refuse_flags_for_tables(std::span<const std::string> given);

}  // namespace tightfit::cli
