#include "given_texts.h"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>
#include <variant>

#include "tightfit/errors.h"

namespace tightfit::cli {
namespace {

// A text such as "- a list item" or "-5" is no flag.
bool looks_like_a_flag(std::string_view word) {
  const std::string_view name = word.substr(0, word.find('='));
  const size_t first = name.find_first_not_of('-');
  return first > 0 && first <= 2 && name[first] >= 'a' && name[first] <= 'z' &&
         name.find(' ') == std::string_view::npos;
}

const Option* find_option(const OptionTable& table, std::string_view name) {
  for (const OptionGroup& group : table) {
    const auto found = std::ranges::find(group.options, name, &Option::name);
    if (found != group.options.end()) return &*found;
  }
  return nullptr;
}

// Returns how many of the words after a flag may be its values.
size_t most_values(const OptionTable& table, std::string_view flag) {
  const Option* option = flag.starts_with("--") ? find_option(table, flag.substr(2)) : nullptr;
  if (option == nullptr || std::holds_alternative<bool*>(option->field)) return 0;
  const bool takes_several = std::holds_alternative<std::vector<std::string>*>(option->field);
  return takes_several && option->name != "model" ? option->most_words : 1;
}

}  // namespace

FlagsAndTexts split_off_texts(const OptionTable& table, std::span<const std::string> words) {
  const auto separator = std::ranges::find(words, "--");
  const std::span<const std::string> before(words.begin(), separator);
  if (std::ranges::any_of(before,
                          [](const std::string& word) { return word == "--data" || word.starts_with("--data="); })) {
    if (separator == words.end()) return {.flags = {words.begin(), words.end()}};
    throw InputError("--data names a table, and the words after -- would be texts.\nGive one or the other.");
  }
  FlagsAndTexts parts;
  size_t values_left = 0;
  for (const std::string& word : before) {
    if (looks_like_a_flag(word)) {
      values_left = most_values(table, word);
      parts.flags.push_back(word);
    } else if (values_left > 0) {
      --values_left;
      parts.flags.push_back(word);
    } else {
      parts.texts.push_back(word);
    }
  }
  if (separator != words.end()) parts.texts.insert(parts.texts.end(), separator + 1, words.end());
  return parts;
}

void refuse_flags_for_tables(std::span<const std::string> given) {
  PredictorOptions unused;
  const OptionTable of_models = option_table(unused);
  for (const std::string& name : given) {
    if (find_option(of_models, name) != nullptr) continue;
    if (name == "text" || name == "template" || name == "threshold" || name == "json" || name == "quiet") continue;
    throw InputError(
        fmt::format("--{0}: applies only to a table, and --data is missing.\nPass --data FILE, or leave --{0} out to "
                    "print the answers for the texts.",
                    name));
  }
}

}  // namespace tightfit::cli
