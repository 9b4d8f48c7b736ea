// Writes the pages that --help and --help-all print.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "tightfit/option_table.h"

namespace tightfit::cli {

struct CommandHelp {
  std::string_view name;
  std::string_view summary;
  std::string_view examples;
  std::string_view short_usage;  // the words of a second form of the command, if it has one
};

std::string general_help(std::span<const CommandHelp> commands);
// These two need a table whose fields still hold their defaults. The first lists only the common flags.
std::string command_help(const CommandHelp& command, const OptionTable& table);
std::string whole_command_help(const CommandHelp& command, const OptionTable& table);

}  // namespace tightfit::cli
