#include "options/option_values.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <memory>
#include <utility>
#include <variant>

#include "base/error.h"
#include "base/wording.h"
#include "data/cells/label_cells.h"
#include "tightfit/messages.h"

namespace tightfit {
namespace {

using Words = std::span<const std::string>;

void parse(const Option& /*option*/, Words /*words*/, bool& field) { field = true; }
void parse(const Option& /*option*/, Words words, std::vector<std::string>& field) {
  field.assign(words.begin(), words.end());
}

// An unset shell variable arrives as an empty word, and must not pass for "use the default".
void parse(const Option& option, Words words, std::string& field) {
  if (words.back().empty()) refuse("--{0}: the value is empty.\nWrite --{0} {1}.", option.name, option.placeholder);
  field = words.back();
}

void parse(const Option& option, Words words, double& field) {
  const std::optional<double> value = parse_number(words.back());
  if (!value) refuse("--{}: {} is not a number.\nWrite it like 0.1 or 2e-5.", option.name, in_quotes(words.back()));
  field = *value;
}

void parse(const Option& option, Words words, int64_t& field) {
  const std::string& word = words.back();
  const auto [stop, error] = std::from_chars(std::to_address(word.begin()), std::to_address(word.end()), field);
  if (error != std::errc{} || stop != std::to_address(word.end())) {
    refuse("--{}: {} is not a whole number.\nWrite it in digits alone, like 1000.", option.name, in_quotes(word));
  }
}

template <class T>
void parse(const Option& option, Words words, std::optional<T>& field) {
  parse(option, words, field.emplace());
}

void parse(const Option& option, Words words, std::array<double, 2>& field) {
  if (words.size() != 2) refuse("--{0}: takes two numbers.\nWrite --{0} {1}.", option.name, option.placeholder);
  parse(option, words.first(1), field[0]);
  parse(option, words.last(1), field[1]);
}

template <class T>
Json as_json(const T& value) {
  if constexpr (requires { value.has_value(); }) {
    return value ? Json(*value) : Json();
  } else if constexpr (std::is_same_v<T, std::string>) {
    return value.empty() ? Json() : Json(value);
  } else if constexpr (requires { value.begin(); }) {
    return value.empty() ? Json() : Json(Json::Array(value.begin(), value.end()));
  } else {
    return value;
  }
}

// Returns a list's items, a single value as one item, or no items for null.
Json::Array items_in(const Json& value) {
  if (const auto* items = value.get_if<Json::Array>()) return *items;
  return value.is_null() ? Json::Array{} : Json::Array{value};
}

Json::Array items_of(const Option& option) { return items_in(value_of(option)); }

// Returns the words that follow the flag on a command line. A switch has none.
std::vector<std::string> words_of(const Json::Array& items) {
  std::vector<std::string> words;
  for (const Json& item : items) {
    if (const auto* whole = item.get_if<int64_t>()) words.push_back(std::to_string(*whole));
    if (const auto* number = item.get_if<double>()) words.push_back(fmt::format("{}", *number));
    if (const auto* text = item.get_if<std::string>()) words.push_back(*text);
  }
  return words;
}

template <class T>
const T& typed(const Option& option, const Json& value, std::string_view wanted) {
  if (const T* held = value.get_if<T>()) return *held;
  constexpr size_t kMostShown = 60;
  refuse("--{}: {} is of the wrong type.\nWrite {}.", option.name, printable(value.dump().substr(0, kMostShown)),
         wanted);
}

void read(const Option& option, const Json& value, bool& field) { field = typed<bool>(option, value, "true or false"); }

void read(const Option& option, const Json& value, int64_t& field) {
  field = typed<int64_t>(option, value, "a whole number, in digits alone and without quotes");
}

void read(const Option& option, const Json& value, double& field) {
  const auto* whole = value.get_if<int64_t>();
  field = whole != nullptr ? static_cast<double>(*whole) : typed<double>(option, value, "a number, without quotes");
}

void read(const Option& option, const Json& value, std::string& field) {
  parse(option, std::array{typed<std::string>(option, value, "a string, in double quotes")}, field);
}

void read(const Option& option, const Json& value, std::vector<std::string>& field) {
  const Json::Array items = items_in(value);
  field.resize(items.size());
  for (size_t i = 0; i < items.size(); ++i)
    field[i] = typed<std::string>(option, items[i], "a string in double quotes, or a list of them");
}

void read(const Option& option, const Json& value, std::array<double, 2>& field) {
  const Json::Array items = items_in(value);
  if (items.size() != 2) refuse("--{}: takes two numbers.\nWrite a list of them, like [0.9, 0.999].", option.name);
  read(option, items[0], field[0]);
  read(option, items[1], field[1]);
}

template <class T>
void read(const Option& option, const Json& value, std::optional<T>& field) {
  read(option, value, field.emplace());
}

void check_range(const Option& option, double value) {
  const NumberRange& range = option.range;
  const bool high_enough = range.without_lowest ? value > range.lowest : value >= range.lowest;
  const bool low_enough = range.without_highest ? value < range.highest : value <= range.highest;
  if (high_enough && low_enough && std::isfinite(value)) return;
  if (!high_enough) {
    refuse("--{}: {} is too low.\nGive a number {} {}.", option.name, value,
           range.without_lowest ? "above" : "of at least", range.lowest);
  }
  refuse("--{}: {} is too high.\nGive a number {} {}.", option.name, value,
         range.without_highest ? "below" : "of at most", range.highest);
}

void check_choice(const Option& option, const std::string& value) {
  if (option.choices.empty() || std::ranges::count(option.choices, value) > 0) return;
  if (option.choices.size() == 1)
    refuse("--{0}: {1} is not supported, and the only value is {2}.\nPass --{0} {2}, or leave it out.", option.name,
           in_quotes(value), option.choices.front());
  refuse("--{}: {} is not one of {}.\n{}", option.name, in_quotes(value), fmt::join(option.choices, ", "),
         suggestion(value, option.choices, "Choose one of them."));
}

void check_option(const Option& option) {
  const Json::Array items = items_of(option);
  if (option.required && items.empty() && option.positional)
    refuse("{} is missing.\nName {}.", option.placeholder, option.help);
  if (option.required && items.empty()) {
    refuse("--{0} is missing.\nPass --{0} {1}: {2}.", option.name, option.placeholder, option.help);
  }
  if (items.size() > option.most_words) {
    refuse("--{0}: takes at most {1} values, and has {2}.\nWrite --{0} {3}.", option.name, option.most_words,
           items.size(), option.placeholder);
  }
  for (const Json& item : items) {
    if (const auto* whole = item.get_if<int64_t>()) check_range(option, static_cast<double>(*whole));
    if (const auto* number = item.get_if<double>()) check_range(option, *number);
    if (const auto* text = item.get_if<std::string>()) check_choice(option, *text);
  }
}

}  // namespace

void Option::assign(std::span<const std::string> words) const {
  if (words.empty() && !std::holds_alternative<bool*>(field)) {
    refuse("--{0}: the value is missing.\nWrite --{0} {1}.", name, placeholder);
  }
  std::visit([&](auto* target) { parse(*this, words, *target); }, field);
}

std::string Option::spelled() const { return fmt::format("{}", fmt::join(words_of(items_of(*this)), " ")); }

std::string key_of(const Option& option) {
  std::string key = option.name;
  std::ranges::replace(key, '-', '_');
  return key;
}

void assign_json(const Option& option, const Json& value) {
  if (value.is_null()) return;
  std::visit([&](auto* field) { read(option, value, *field); }, option.field);
  check_option(option);
}

std::string command_line(TrainOptions options) {
  TrainOptions untouched{.pretraining = {.enabled = options.pretraining.enabled}};
  const Json defaults = options_json(option_table(untouched));
  std::string line = options.pretraining.enabled ? "tightfit pretrain" : "tightfit train";
  for (const OptionGroup& group : option_table(options)) {
    for (const Option& option : group.options) {
      if (value_of(option).dump() == defaults[key_of(option)].dump()) continue;
      line += " --" + option.name;
      for (const std::string& word : words_of(items_of(option))) line += " " + for_a_shell(word);
    }
  }
  return line;
}

void check_options(const OptionTable& table) {
  for (const OptionGroup& group : table) std::ranges::for_each(group.options, check_option);
}

std::string to_json(const OptionTable& table) {
  // They stand in the order of `Option::Field`.
  constexpr auto kTypes = std::to_array({"switch", "integer", "number", "integer", "number", "text", "texts", "pair"});
  static_assert(kTypes.size() == std::variant_size_v<Option::Field>);
  Json::Array options;
  for (const OptionGroup& group : table) {
    for (const Option& option : group.options) {
      options.emplace_back(Json::Object{{"group", group.title},
                                        {"key", key_of(option)},
                                        {"type", kTypes.at(option.field.index())},
                                        {"placeholder", option.placeholder},
                                        {"choices", list_of(option.choices)},
                                        {"default", option.spelled()},
                                        {"help", option.help}});
    }
  }
  return Json(std::move(options)).dump(2);
}

Json::Object options_json(const OptionTable& table) {
  Json::Object values;
  for (const OptionGroup& group : table) {
    for (const Option& option : group.options) values.emplace_back(key_of(option), value_of(option));
  }
  return values;
}

Json value_of(const Option& option) {
  return std::visit([](const auto* field) { return as_json(*field); }, option.field);
}

}  // namespace tightfit
