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
};

std::string general_help(std::span<const CommandHelp> commands);
// The table's fields must still hold their defaults.
std::string command_help(const CommandHelp& command, const OptionTable& table);

}  // namespace tightfit::cli
