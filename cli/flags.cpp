#include "flags.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <variant>
#include <vector>

#include "tightfit/errors.h"
#include "tightfit/trainer_arguments.h"

namespace tightfit::cli {
namespace {

bool is_switch(const Option& option) { return std::holds_alternative<bool*>(option.field); }

// CLI11 only sorts the words by flag. The table parses them, so that all messages have one form.
void declare(CLI::App& app, const Option& option) {
  const std::string flag = "--" + option.name;
  if (is_switch(option)) {
    app.add_flag(flag)->disable_flag_override();
    return;
  }
  CLI::Option* declared = app.add_option(option.positional ? flag + "," + option.name : flag)
                              ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  const bool takes_several = std::holds_alternative<std::vector<std::string>*>(option.field) ||
                             std::holds_alternative<std::array<double, 2>*>(option.field);
  if (takes_several) declared->expected(1, -1)->allow_extra_args();
}

// CLI11 would read a value such as [SEP] as a list without its brackets. No word of a command line holds this byte.
constexpr char kGuard = '\0';

// CLI11 takes the words from last to first.
std::vector<std::string> with_brackets_guarded(std::span<const std::string> words) {
  std::vector<std::string> guarded(words.rbegin(), words.rend());
  for (std::string& word : guarded) {
    if (word.ends_with(']')) word += kGuard;
  }
  return guarded;
}

std::vector<std::string> unguarded(std::vector<std::string> words) {
  for (std::string& word : words) std::erase(word, kGuard);
  return words;
}

[[noreturn]] void refuse_word(std::string_view command, const OptionTable& table, const std::string& word) {
  if (!word.starts_with('-')) {
    throw InputError(fmt::format(
        "\"{}\" belongs to no flag.\nPut a value that has spaces in quotes. See tightfit {} --help.", word, command));
  }
  std::vector<std::string> flags;
  for (const OptionGroup& group : table) {
    for (const Option& option : group.options) flags.push_back("--" + option.name);
  }
  const std::string flag = word.substr(0, word.find('='));
  const std::string advice = advice_on_option(flag, flags, fmt::format("See tightfit {} --help-all.", command));
  throw InputError(fmt::format("{} is not a flag of tightfit {}.\n{}", flag, command, advice));
}

}  // namespace

std::vector<std::string> parse_flags(std::string_view command, const OptionTable& table,
                                     std::span<const std::string> words) {
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  for (const OptionGroup& group : table) {
    for (const Option& option : group.options) declare(app, option);
  }
  try {
    app.parse(with_brackets_guarded(words));
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}.\nSee tightfit {} --help.", error.what(), command));
  }
  std::vector<std::string> names;
  for (const OptionGroup& group : table) {
    for (const Option& option : group.options) {
      const CLI::Option* given = app.get_option("--" + option.name);
      if (given->count() == 0) continue;
      // CLI11 takes whatever follows as the value, even the next flag.
      const bool lacks_value = given->results().back().starts_with("--") || given->results().front().starts_with("--");
      option.assign(lacks_value ? std::vector<std::string>() : unguarded(given->results()));
      names.push_back(option.name);
    }
  }
  if (const std::vector<std::string> extras = unguarded(app.remaining()); !extras.empty())
    refuse_word(command, table, extras.front());
  return names;
}

void follow_given_output(PredictOptions& options, std::span<const std::string> given) {
  const bool chose_probability = options.output == "probability" && std::ranges::count(given, "output") > 0;
  if (chose_probability && !options.sample_submission.empty() && options.submit.empty()) options.submit = "probability";
}

}  // namespace tightfit::cli
