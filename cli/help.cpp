#include "help.h"

#include <fmt/format.h>

namespace tightfit::cli {
namespace {

constexpr size_t kHelpColumn = 30;
constexpr size_t kPageWidth = 100;

std::string usage_of(const Option& option) {
  if (option.positional) return option.placeholder;
  return fmt::format("--{}{}{}", option.name, option.placeholder.empty() ? "" : " ", option.placeholder);
}

std::string entry_of(const Option& option) {
  std::string help = option.help;
  if (const std::string preset = option.spelled(); !preset.empty()) help += " [" + preset + "]";
  std::string entry = fmt::format("  {:{}}", usage_of(option) + "  ", kHelpColumn - 2);
  const std::string next_line = "\n" + std::string(kHelpColumn, ' ');
  if (entry.size() > kHelpColumn) entry = "  " + usage_of(option) + next_line;
  while (help.size() > kPageWidth - kHelpColumn) {
    const size_t space = help.rfind(' ', kPageWidth - kHelpColumn);
    if (space == std::string::npos) break;
    entry += help.substr(0, space) + next_line;
    help.erase(0, space + 1);
  }
  return entry + help + '\n';
}

}  // namespace

std::string general_help(std::span<const CommandHelp> commands) {
  std::string text =
      "Fine-tunes Hugging Face transformers on a table of text.\n\nUsage: tightfit COMMAND [flags]\n\nCommands:\n";
  for (const CommandHelp& command : commands) text += fmt::format("  {:10} {}\n", command.name, command.summary);
  return text + R"(
Example:
  tightfit train --model FacebookAI/xlm-roberta-base --train train.csv \
      --text comment_text --label toxic --out runs/toxic
  tightfit predict --model runs/toxic --data new.csv --out predictions.csv

tightfit COMMAND --help lists a command's flags, and tightfit --version gives the version.
)";
}

std::string command_help(const CommandHelp& command, const OptionTable& table) {
  std::string usage;
  std::string groups;
  for (const OptionGroup& group : table) {
    groups += fmt::format("\n{}:\n", group.title);
    for (const Option& option : group.options) {
      if (option.required) usage += " " + usage_of(option);
      groups += entry_of(option);
    }
  }
  return fmt::format("tightfit {0}: {1}.\n\nUsage: tightfit {0}{2}\n{3}\nExamples:{4}", command.name, command.summary,
                     usage, groups, command.examples);
}

}  // namespace tightfit::cli
