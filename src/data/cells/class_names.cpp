#include "data/cells/class_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "data/cells/column_names.h"
#include "data/cells/label_cells.h"

namespace tightfit {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr size_t kExactDigits = 15;

constexpr auto kPositiveWords = std::to_array<std::string_view>(
    {"yes",        "y",          "true",     "t",         "positive",  "pos",       "spam",     "toxic",
     "fraud",      "fraudulent", "phishing", "malicious", "malignant", "duplicate", "relevant", "match",
     "equivalent", "paraphrase", "present",  "ja",        "oui",       "si",        "s\u00ed",  "sim"});
constexpr auto kNegativeWords =
    std::to_array<std::string_view>({"no", "n", "false", "negative", "neg", "ham", "benign", "irrelevant", "absent",
                                     "none", "nein", "non", "nee", "n\u00e3o"});
constexpr auto kNegations = std::to_array<std::string_view>({"not", "non", "no", "un"});

// Splits a name into lower-case words, at punctuation and where a capital follows a small letter, as in isFraud.
std::vector<std::string> words_of(std::string_view name) {
  const auto is_small = [](char byte) { return byte >= 'a' && byte <= 'z'; };
  std::vector<std::string> words(1);
  for (size_t at = 0; at < name.size(); ++at) {
    const bool parts = std::string_view(" _-.?:/").find(name[at]) != std::string_view::npos;
    if (parts || (at > 0 && is_small(name[at - 1]) && name[at] >= 'A' && name[at] <= 'Z')) words.emplace_back();
    if (!parts) words.back() += name[at];
  }
  std::erase(words, "");
  for (std::string& word : words) word = folded_name(word);
  return words;
}

std::string joined(std::span<const std::string> words) {
  std::string text;
  for (const std::string& word : words) text += word;
  return text;
}

// Returns true if a column such as is_fraud names the class, and false if one such as not_fraud negates it.
std::optional<bool> said_by_column(std::string_view column, std::string_view name) {
  const std::vector<std::string> words = words_of(column);
  const std::vector<std::string> wanted = words_of(name);
  // A match of a single letter, as with the column y, would be chance.
  if (joined(wanted).size() < 2) return std::nullopt;
  if (joined(words) == "is" + joined(wanted)) return true;
  const auto found = std::ranges::search(words, wanted);
  if (found.empty()) return std::nullopt;
  return found.begin() == words.begin() || std::ranges::count(kNegations, *std::prev(found.begin())) == 0;
}

std::optional<size_t> place_of_the_true(std::optional<bool> first, std::optional<bool> second) {
  if (first == second) return std::nullopt;
  return first == true || second == false ? 0 : 1;
}

}  // namespace

std::string class_key(std::string_view text) {
  const std::optional<double> value = parse_number(text);
  if (!value || *value != std::floor(*value)) return std::string(text);
  if (text.find_first_of("eE") != std::string_view::npos)
    return std::abs(*value) < 0x1p53 ? fmt::format("{:.0f}", *value) : std::string(text);
  const size_t point = std::min(text.find('.'), text.size());
  if (text.find_first_not_of(".0", point) != std::string_view::npos) return std::string(text);
  std::string_view digits = text.substr(0, point);
  if (digits.starts_with('+') || digits == "-0") digits.remove_prefix(1);
  return digits.empty() ? "0" : std::string(digits);
}

bool is_code(std::string_view number) {
  if (number.starts_with('-') || number.starts_with('+')) number.remove_prefix(1);
  const size_t digits = std::min(number.find_first_not_of(kDigits), number.size());
  return (digits > 1 && number.front() == '0') || (digits == number.size() && digits > kExactDigits);
}

void sort_classes(std::vector<std::string>& classes) {
  std::ranges::sort(classes);
  if (std::ranges::all_of(classes, [](const std::string& name) { return parse_number(name).has_value(); }))
    std::ranges::stable_sort(classes, {}, [](const std::string& name) { return parse_number(name); });
}

std::optional<bool> is_positive_word(std::string_view name) {
  const std::string word = folded_name(name);
  if (std::ranges::count(kPositiveWords, word) > 0) return true;
  if (std::ranges::count(kNegativeWords, word) > 0) return false;
  return std::nullopt;
}

bool denies(std::string_view name, std::string_view other) {
  const std::string own = joined(words_of(name));
  const std::string denied = joined(words_of(other));
  return std::ranges::any_of(kNegations, [&](std::string_view no) { return own == std::string(no) + denied; });
}

std::optional<size_t> class_named_by(std::span<const std::string> classes, std::string_view column) {
  // In a column such as is_positive or no_claim, yes still means yes.
  const auto is_an_answer = [](const std::string& name) {
    return parse_truth(name) || folded_name(name) == "yes" || folded_name(name) == "no";
  };
  if (std::ranges::all_of(classes, is_an_answer)) return std::nullopt;
  return place_of_the_true(said_by_column(column, classes[0]), said_by_column(column, classes[1]));
}

std::optional<size_t> class_of_like_meaning(std::span<const std::string> classes, std::string_view word) {
  const std::optional<bool> answer = is_positive_word(word);
  if (classes.size() != 2 || !answer) return std::nullopt;
  const std::optional<size_t> positive = place_of_the_true(is_positive_word(classes[0]), is_positive_word(classes[1]));
  return positive && !*answer ? 1 - *positive : positive;
}

std::optional<size_t> positive_among(std::span<const std::string> classes, std::string_view column) {
  const std::string& first = classes[0];
  const std::string& second = classes[1];
  if (const auto low = parse_number(first), high = parse_number(second); low && high && low != high)
    return low < high ? 1 : 0;
  if (const std::optional<size_t> place = class_named_by(classes, column)) return place;
  if (denies(first, second)) return 1;
  if (denies(second, first)) return 0;
  return place_of_the_true(is_positive_word(first), is_positive_word(second));
}

ClassIndex::ClassIndex(std::span<const std::string> classes)
    : are_truths_(classes.size() == 2 && parse_yes_or_no(classes[0]) && parse_yes_or_no(classes[1])) {
  for (size_t place = 0; place < classes.size(); ++place) {
    const std::string& name = classes[place];
    exact_.emplace(name, place);
    const std::string key = are_truths_ ? fmt::format("{}", *parse_yes_or_no(name)) : folded_name(class_key(name));
    if (const auto [entry, is_new] = alike_.emplace(key, place); !is_new) entry->second.reset();
  }
}

std::optional<size_t> ClassIndex::find(std::string_view text) const {
  if (const auto found = exact_.find(text); found != exact_.end()) return found->second;
  const std::optional<double> truth = are_truths_ ? parse_yes_or_no(text) : std::nullopt;
  const auto found = alike_.find(truth ? fmt::format("{}", *truth) : folded_name(class_key(text)));
  return found == alike_.end() ? std::nullopt : found->second;
}

}  // namespace tightfit
