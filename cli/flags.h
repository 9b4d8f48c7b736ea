#pragma once

#include <span>
#include <string>
#include <string_view>

#include "tightfit/option_table.h"

namespace tightfit::cli {

// Sets the table's fields from the words after the command's name. An unknown flag is refused with a suggestion.
void parse_flags(std::string_view command, const OptionTable& table, std::span<const std::string> words);

}  // namespace tightfit::cli
