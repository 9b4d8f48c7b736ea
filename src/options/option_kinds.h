// Makes the entries of an option table, with a function for each kind of value.
#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tightfit/option_table.h"

namespace tightfit::declare {

inline constexpr NumberRange kCount = {.lowest = 1, .highest = 1e12};
inline constexpr NumberRange kPositive = {.without_lowest = true};
// Padding may be any value, such as -1.
inline constexpr NumberRange kTokenId = {.lowest = -2147483648.0, .highest = 2147483647.0};
inline constexpr NumberRange kShare = {.highest = 1};
inline constexpr NumberRange kBelowOne = {.highest = 1, .without_highest = true};

inline const OptionRules kMayChange = {.may_change = true};
inline const OptionRules kNeedsLabels = {.needs_labels = true};

inline Option required(Option option) {
  option.required = true;
  return option;
}

// Marks the options that most jobs need, and no others.
inline OptionTable with_common(OptionTable table, std::initializer_list<std::string_view> names) {
  for (OptionGroup& group : table) {
    for (Option& option : group.options) option.common = std::ranges::count(names, option.name) > 0;
  }
  return table;
}

inline Option text(std::string name, Option::Field field, std::string placeholder, std::string help,
                   OptionRules rules = {}) {
  return {.name = std::move(name),
          .field = field,
          .placeholder = std::move(placeholder),
          .help = std::move(help),
          .rules = std::move(rules)};
}

inline Option flag(std::string name, bool& field, std::string help, OptionRules rules = {}) {
  return text(std::move(name), &field, "", std::move(help), std::move(rules));
}

inline Option number(std::string name, Option::Field field, std::string placeholder, NumberRange range,
                     std::string help, OptionRules rules = {}) {
  Option option = text(std::move(name), field, std::move(placeholder), std::move(help), std::move(rules));
  option.range = range;
  return option;
}

inline Option choice(std::string name, std::string& field, std::vector<std::string> choices, std::string help,
                     OptionRules rules = {}) {
  Option option =
      text(std::move(name), &field, fmt::format("{}", fmt::join(choices, "|")), std::move(help), std::move(rules));
  option.choices = std::move(choices);
  return option;
}

inline Option text_columns(std::string name, std::vector<std::string>& field, std::string help,
                           OptionRules rules = {}) {
  Option option = text(std::move(name), &field, "COL [COL2]", std::move(help), std::move(rules));
  option.most_words = 2;
  return option;
}

}  // namespace tightfit::declare
