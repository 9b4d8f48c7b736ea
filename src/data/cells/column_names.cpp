#include "data/cells/column_names.h"

#include "base/wording.h"
#include "text/unicode.h"

namespace tightfit {

std::string_view stripped(std::string_view text) { return text::strip_right(text::strip_left(text)); }

std::string folded_name(std::string_view name) {
  if (valid_utf8_prefix(name) < name.size()) return std::string(name);
  // macOS may write an accent apart from its letter.
  const std::string composed = text::to_normal_form(stripped(name), {.composed = true});
  std::string folded;
  for (size_t at = 0; at < composed.size();) text::append_lowercase(folded, text::next_character(composed, at));
  return folded;
}

}  // namespace tightfit
