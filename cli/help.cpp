#include "help.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "tightfit/messages.h"

namespace tightfit::cli {
namespace {

constexpr size_t kHelpColumn = 26;
constexpr size_t kCommandColumn = 13;
constexpr size_t kWidthWithoutTerminal = 100;

std::string help_line(std::string_view line, size_t indent = 0) {
  return wrapped(line, indent, output_width().value_or(kWidthWithoutTerminal)) + '\n';
}

std::string usage_of(const Option& option) {
  if (option.positional) return option.placeholder;
  return fmt::format("--{}{}{}", option.name, option.placeholder.empty() ? "" : " ", option.placeholder);
}

std::string entry_of(const Option& option) {
  std::string help = option.help;
  if (const std::string preset = option.spelled(); !preset.empty()) help += " [" + preset + "]";
  const std::string usage = "  " + usage_of(option);
  const std::string lines = help_line(std::string(kHelpColumn, ' ') + help, kHelpColumn);
  return usage.size() + 2 > kHelpColumn ? usage + '\n' + lines : usage + lines.substr(usage.size());
}

// Gives the summary, the examples and the usage.
std::string opening_of(const CommandHelp& command, const OptionTable& table) {
  std::string usage = fmt::format("tightfit {}", command.name);
  for (const OptionGroup& group : table) {
    for (const Option& option : group.options) {
      if (option.required) usage += " " + usage_of(option);
    }
  }
  std::string text = help_line(fmt::format("tightfit {}: {}.", command.name, command.summary));
  text += fmt::format("\nExamples:{}\nUsage:\n", command.examples);
  if (!command.short_usage.empty())
    text += help_line(fmt::format("  tightfit {} {} [flags]", command.name, command.short_usage), 6);
  return text + help_line(fmt::format("  {} [flags]", usage), 6);
}

}  // namespace

std::string general_help(std::span<const CommandHelp> commands) {
  std::string text = help_line("tightfit fine-tunes Hugging Face transformers on a table of text.") + R"(
Examples:
  tightfit train --model FacebookAI/xlm-roberta-base --train train.csv \
      --text comment_text --label toxic --out runs/toxic
  tightfit predict --model runs/toxic "some text"

Commands:
)";
  for (const CommandHelp& command : commands)
    text += help_line(fmt::format("  {:{}}{}", command.name, kCommandColumn - 2, command.summary), kCommandColumn);
  return text + '\n' +
         help_line(
             "tightfit COMMAND --help shows a command's examples and common flags, and tightfit --version gives the "
             "version.");
}

std::string command_help(const CommandHelp& command, const OptionTable& table) {
  std::vector<const Option*> common;
  for (const OptionGroup& group : table) {
    for (const Option& option : group.options) {
      if (option.common) common.push_back(&option);
    }
  }
  // They come in the order in which the examples introduce them.
  std::ranges::stable_sort(common, {}, [&](const Option* option) {
    return option->positional ? 0 : command.examples.find(fmt::format("--{} ", option->name));
  });
  std::string entries;
  for (const Option* option : common) entries += entry_of(*option);
  return opening_of(command, table) + '\n' + help_line("Common flags, with their defaults in [brackets]:") + entries +
         '\n' + help_line(fmt::format("tightfit {} --help-all lists the rest, by topic.", command.name));
}

std::string whole_command_help(const CommandHelp& command, const OptionTable& table) {
  std::string text =
      opening_of(command, table) + '\n' +
      help_line("Defaults are in [brackets]. A flag that ends in ... takes several values, with spaces between them.");
  for (const OptionGroup& group : table) {
    text += fmt::format("\n{}:\n", group.title);
    for (const Option& option : group.options) text += entry_of(option);
  }
  return text;
}

}  // namespace tightfit::cli
