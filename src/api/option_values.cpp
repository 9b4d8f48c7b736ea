#include "api/option_values.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/wording.h"
#include "data/label_cells.h"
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

Json value_of(const Option& option) {
  return std::visit([](const auto* field) { return as_json(*field); }, option.field);
}

// A list's items, a single value alone, or nothing.
Json::Array items_of(const Option& option) {
  const Json value = value_of(option);
  if (const auto* items = value.get_if<Json::Array>()) return *items;
  return value.is_null() ? Json::Array{} : Json::Array{value};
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
  refuse("--{}: {} is not one of {}.\n{}", option.name, in_quotes(value), fmt::join(option.choices, ", "),
         suggestion(value, option.choices, "Choose one of them."));
}

void check_option(const Option& option) {
  const Json::Array items = items_of(option);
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

std::string Option::spelled() const {
  std::vector<std::string> words;
  for (const Json& item : items_of(*this)) {
    if (const auto* whole = item.get_if<int64_t>()) words.push_back(std::to_string(*whole));
    if (const auto* number = item.get_if<double>()) words.push_back(fmt::format("{}", *number));
    if (const auto* text = item.get_if<std::string>()) words.push_back(*text);
  }
  return fmt::format("{}", fmt::join(words, " "));
}

void check_options(const OptionTable& table) {
  for (const OptionGroup& group : table) std::ranges::for_each(group.options, check_option);
}

Json::Object options_json(const OptionTable& table) {
  Json::Object values;
  for (const OptionGroup& group : table) {
    for (const Option& option : group.options) {
      std::string key = option.name;
      std::ranges::replace(key, '-', '_');
      values.emplace_back(std::move(key), value_of(option));
    }
  }
  return values;
}

}  // namespace tightfit
