#include "data/cells/text_template.h"

#include <algorithm>

#include "base/error.h"
#include "base/wording.h"

namespace tightfit {

TextTemplate::TextTemplate(std::string_view pattern) {
  constexpr std::string_view kBraceRule = "Write {COL} for a column, and {{ or }} for a brace itself.";
  if (valid_utf8_prefix(pattern) < pattern.size()) refuse("--template: is not valid UTF-8.\nWrite it in UTF-8.");
  while (!pattern.empty()) {
    const bool doubled = pattern.starts_with("{{") || pattern.starts_with("}}");
    if (doubled || (pattern.front() != '{' && pattern.front() != '}')) {
      literals_.back() += pattern.front();
      pattern.remove_prefix(doubled ? 2 : 1);
      continue;
    }
    if (pattern.front() == '}') refuse("--template: the }} at {} closes nothing.\n{}", in_quotes(pattern), kBraceRule);
    const size_t end = pattern.find_first_of("{}", 1);
    if (end == std::string_view::npos || pattern[end] == '{') {
      refuse("--template: the {{ at {} is never closed.\n{}", in_quotes(pattern), kBraceRule);
    }
    if (end == 1) refuse("--template: the braces at {} are empty.\n{}", in_quotes(pattern), kBraceRule);
    columns_.emplace_back(pattern.substr(1, end - 1));
    literals_.emplace_back();
    pattern.remove_prefix(end + 1);
  }
  if (columns_.empty()) refuse("--template: names no column, so every row would be the same.\n{}", kBraceRule);
}

std::vector<std::string> TextTemplate::distinct_columns() const {
  std::vector<std::string> distinct;
  for (const std::string& column : columns_) {
    if (std::ranges::count(distinct, column) == 0) distinct.push_back(column);
  }
  return distinct;
}

bool TextTemplate::has_one_column() const {
  return std::ranges::count(columns_, columns_.front()) == std::ssize(columns_);
}

std::string TextTemplate::pattern_for(std::string_view column) const {
  std::string pattern;
  for (const std::string& literal : literals_) {
    if (&literal != &literals_.front()) pattern.append("{").append(column).append("}");
    for (const char c : literal) pattern.append(c == '{' || c == '}' ? 2 : 1, c);
  }
  return pattern;
}

std::string TextTemplate::filled(const std::function<std::string_view(size_t)>& cell,
                                 std::vector<TextRange>& fields) const {
  std::string text = literals_.front();
  for (size_t i = 0; i < columns_.size(); ++i) {
    const auto start = static_cast<uint32_t>(text.size());
    text += cell(i);
    fields.push_back({start, static_cast<uint32_t>(text.size())});
    text += literals_[i + 1];
  }
  return text;
}

}  // namespace tightfit
