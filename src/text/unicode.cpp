#include "text/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "text/unicode_age.h"

namespace tightfit::text {
namespace {

using CodePoints = std::vector<utf8proc_int32_t>;

utf8proc_int32_t code_of(char32_t character) { return static_cast<utf8proc_int32_t>(character); }

bool category_within(char32_t character, utf8proc_category_t first, utf8proc_category_t last) {
  const utf8proc_category_t category = utf8proc_category(code_of(character));
  return first <= category && category <= last;
}

// Marks a code point that is not the first part of its character's decomposition, while the marks are put in order.
constexpr utf8proc_int32_t kLaterPart = 0x1000000;

int combining_class(utf8proc_int32_t code) { return utf8proc_get_property(code & ~kLaterPart)->combining_class; }

void append_decomposed(CodePoints& out, char32_t character, bool compatibility) {
  std::array<utf8proc_int32_t, 18> parts{};  // U+FDFA has the longest decomposition
  const auto options = static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | (compatibility ? UTF8PROC_COMPAT : 0));
  const auto count = utf8proc_decompose_char(code_of(character), parts.data(), parts.size(), options, nullptr);
  out.insert(out.end(), parts.begin(), parts.begin() + std::clamp<utf8proc_ssize_t>(count, 0, parts.size()));
}

// utf8proc's own ordering takes quadratic time on a long run of marks.
void order_marks(CodePoints& codes) {
  const auto is_starter = [](utf8proc_int32_t code) { return combining_class(code) == 0; };
  for (auto run = codes.begin(); run != codes.end();) {
    run = std::find_if_not(run, codes.end(), is_starter);
    const auto end = std::find_if(run, codes.end(), is_starter);
    if (end - run > 1) std::ranges::stable_sort(run, end, {}, combining_class);
    run = end;
  }
}

// Finds the character of `composed` that each of the marked `parts` went into, and counts the first parts of each.
void count_first_parts(const CodePoints& parts, const CodePoints& composed, std::vector<uint32_t>& used) {
  CodePoints starter_parts;
  size_t found = 0;
  size_t starter = 0;
  auto next = composed.begin();
  for (const utf8proc_int32_t part : parts) {
    const uint32_t count = (part & kLaterPart) == 0 ? 1 : 0;
    if (found < starter_parts.size() && starter_parts[found] == (part & ~kLaterPart)) {
      used[starter] += count;
      ++found;
    } else if (next != composed.end()) {
      if (*next != (part & ~kLaterPart)) {
        starter_parts.clear();
        append_decomposed(starter_parts, static_cast<char32_t>(*next), false);
        found = 1;
        starter = used.size();
      }
      used.push_back(count);
      ++next;
    }
  }
}

}  // namespace

void append_character(std::string& out, char32_t character) {
  if (character < 0x80) {
    out += static_cast<char>(character);
    return;
  }
  std::array<utf8proc_uint8_t, 4> bytes{};
  const auto count = utf8proc_encode_char(code_of(character), bytes.data());
  out.append(reinterpret_cast<const char*>(bytes.data()), static_cast<size_t>(count));
}

void append_lowercase(std::string& out, char32_t character) {
  if (character < 0x80) {
    out += static_cast<char>(character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character);
  } else if (character == U'İ') {
    out += "i\u0307";  // the only lowercase form of two characters
  } else {
    append_character(out, static_cast<char32_t>(utf8proc_tolower(code_of(character))));
  }
}

size_t count_characters(std::string_view text) {
  return text.size() - static_cast<size_t>(std::ranges::count_if(text, is_continuation));
}

bool is_ascii(std::string_view text) {
  // Eight bytes at a time, since whole tables pass through here.
  uint64_t bits = 0;
  for (uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    bits |= word;
  }
  for (const char byte : text) bits |= static_cast<unsigned char>(byte);
  return (bits & 0x8080808080808080U) == 0;
}

bool is_whitespace(char32_t character) {
  if (character < 0x80) return character == ' ' || (character >= '\t' && character <= '\r');
  return character == 0x85 || category_within(character, UTF8PROC_CATEGORY_ZS, UTF8PROC_CATEGORY_ZP);
}

bool is_control(char32_t character) {
  if (character < 0x80) return character < ' ' || character == 0x7f;
  return category_within(character, UTF8PROC_CATEGORY_CC, UTF8PROC_CATEGORY_CO) && !is_newer_than_categories(character);
}

bool is_punctuation(char32_t character) {
  if (character < 0x80) {
    return (character >= '!' && character <= '/') || (character >= ':' && character <= '@') ||
           (character >= '[' && character <= '`') || (character >= '{' && character <= '~');
  }
  if (character == 0x166d || character == 0x111c9) return true;  // punctuation until Unicode moved them
  return category_within(character, UTF8PROC_CATEGORY_PC, UTF8PROC_CATEGORY_PO) && !is_newer_than_categories(character);
}

bool is_number(char32_t character) { return category_within(character, UTF8PROC_CATEGORY_ND, UTF8PROC_CATEGORY_NO); }

bool is_mark(char32_t character) {
  if (character == 0x1cf2 || character == 0x1cf3) return true;  // marks until Unicode moved them
  return category_within(character, UTF8PROC_CATEGORY_MN, UTF8PROC_CATEGORY_ME) &&
         !is_newer_than_normal_forms(character);
}

bool is_nonspacing_mark(char32_t character) {
  if (character == 0x1734 || character == 0x1171e) return true;  // nonspacing until Unicode moved them
  return utf8proc_category(code_of(character)) == UTF8PROC_CATEGORY_MN && !is_newer_than_categories(character);
}

std::string_view strip_left(std::string_view text) {
  for (size_t end = 0; !text.empty() && is_whitespace(next_character(text, end)); end = 0) text.remove_prefix(end);
  return text;
}

std::string_view strip_right(std::string_view text) {
  while (!text.empty()) {
    const size_t start = previous_start(text, text.size());
    if (size_t position = start; !is_whitespace(next_character(text, position))) break;
    text = text.substr(0, start);
  }
  return text;
}

size_t grapheme_bytes(std::string_view text) {
  size_t end = 0;
  char32_t last = next_character(text, end);
  utf8proc_int32_t state = 0;
  for (size_t position = end; position < text.size(); end = position) {
    const char32_t next = next_character(text, position);
    if (last < 0x80 && next < 0x80 && last != '\r') break;
    if (utf8proc_grapheme_break_stateful(code_of(last), code_of(next), &state)) break;
    last = next;
  }
  return end;
}

std::string to_normal_form(std::string_view text, NormalForm form, std::vector<uint32_t>* used) {
  if (is_ascii(text)) {
    if (used != nullptr) used->assign(text.size(), 1);
    return std::string(text);
  }
  std::string out;
  out.reserve(text.size());
  CodePoints run;
  const auto flush = [&] {
    order_marks(run);
    CodePoints parts;
    if (used != nullptr) {
      parts = run;
      for (utf8proc_int32_t& code : run) code &= ~kLaterPart;
    }
    if (form.composed) {
      const auto options = static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_STABLE);
      run.resize(static_cast<size_t>(utf8proc_normalize_utf32(run.data(), std::ssize(run), options)));
    }
    if (used != nullptr) count_first_parts(parts, run, *used);
    for (const utf8proc_int32_t code : run) append_character(out, static_cast<char32_t>(code));
    run.clear();
  };
  for (size_t position = 0; position < text.size();) {
    const char32_t character = next_character(text, position);
    if (character < 0x80) {
      run.push_back(code_of(character));
    } else if (is_newer_than_normal_forms(character)) {
      // Nothing is reordered or composed across a character that the tables lack.
      flush();
      append_character(out, character);
      if (used != nullptr) used->push_back(1);
    } else {
      const size_t first = run.size();
      append_decomposed(run, character, form.compatibility);
      for (size_t i = first + 1; used != nullptr && i < run.size(); ++i) run[i] |= kLaterPart;
    }
  }
  flush();
  return out;
}

}  // namespace tightfit::text
