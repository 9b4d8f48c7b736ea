#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tightfit/option_table.h"

namespace tightfit::cli {

// Sets the table's fields from the words after the command's name, and gives the names of those that it set.
// An unknown flag is refused with a suggestion.
std::vector<std::string> parse_flags(std::string_view command, const OptionTable& table,
                                     std::span<const std::string> words);

// The struct cannot tell a chosen `--output probability` from its default, which leaves the matter to the sample.
void follow_given_output(PredictOptions& options, std::span<const std::string> given);

}  // namespace tightfit::cli
